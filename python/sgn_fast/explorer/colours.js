// The panels that show colours round by round, and the verdict on two graphs.

// Light enough for dark letters, which are what tell the classes apart.
const CLASS_TINTS = ["#8ecae6", "#ffc857", "#9bdeac", "#f4a6c0", "#c5b3f0", "#f9a875", "#dfe78a", "#c9ced6"];
// On a molecule, Latin letters would read as elements. None of these looks like one, or is the page's δ or η.
const CLASS_LETTERS = "αβγεζθλμξπστφψω";
const TEST_NAMES = { bfs: "BFC", dfs: "DFC", edge: "edge-rooted" };

const classTint = (number) => CLASS_TINTS[number] ?? `hsl(${(number * 137.5) % 360} 62% ${70 + (number % 3) * 7}%)`;
const className = (n) => CLASS_LETTERS[n % CLASS_LETTERS.length] + (Math.floor(n / CLASS_LETTERS.length) || "");
const testName = (mode, delta) => (mode === "edge" ? `edge-rooted δ = ${delta}` : `${TEST_NAMES[mode]}-${delta}`);
const lastRound = (colouring) => (colouring ? colouring.rounds.length - 1 : 0);

class ColourPanel {
  constructor(id, data, newScene) {
    this.section = byId(id);
    this.scenes = data.graphs.map((_, side) => newScene(side, false));
    this.section.querySelector(".figures").append(...this.scenes.map((scene) => html("figure", {}, scene.element)));
  }

  // `colouring` is missing where the graph around a drawn ball is too large to colour.
  paint(name, colouring, state, ignoresEdgeLabels = false) {
    const number = Math.min(state.round, lastRound(colouring));
    const round = colouring?.rounds[number];
    this.section.querySelector("h2 span").textContent = name;
    this.section.querySelector("h2 small").textContent = round
      ? this.summary(colouring, number, ignoresEdgeLabels)
      : "Too large to colour here: use sgn_fast.colour";
    this.scenes.forEach((scene, side) => {
      const cuts = scene.graph.cuts[state.delta] ?? { vertices: [], edges: [] };
      const cutEdges = new Set(cuts.edges.map((ends) => edgeKey(...ends)));
      const vertexLook = (v) => {
        const [colour, isDiamond] = [round?.colours[side][v], cuts.vertices.includes(v)];
        return { kind: isDiamond ? "cut" : "", isDiamond, ...(round && { mark: className(colour), tint: classTint(colour) }) };
      };
      const edgeLook = (a, b, index) => ({
        kind: cutEdges.has(edgeKey(a, b)) ? "cut" : "",
        head: scene.graph.heads[index] ?? undefined,
      });
      scene.place(state.zoom, state.foci[side]);
      scene.paint(vertexLook, edgeLook);
    });
  }

  summary(colouring, number, ignoresEdgeLabels) {
    const round = colouring.rounds[number];
    const end = number < lastRound(colouring) ? "" : colouring.isStable ? ", stable" : ", stopped here";
    const parts = [`round ${number}${end}`, counted(round.count, "class", "classes")];
    if (this.scenes.length === 2) parts.push(round.differ ? "separated" : "alike");
    if (ignoresEdgeLabels) parts.push("blind to edge labels and direction");
    return parts.join(" · ");
  }

  point({ pointed }) {
    this.scenes.forEach((scene, side) => scene.highlight(side === pointed?.side ? pointed.vertex : undefined));
  }
}

function paintVerdict({ verdicts, deltas }, { mode, delta }) {
  const [isSeparated, byWl] = [verdicts[mode][delta], verdicts.bfs[1]];
  const firstToSeparate = Object.entries(verdicts).flatMap(([test, results]) => {
    const least = deltas.find((d) => results[d]);
    return least ? [testName(test, least)] : [];
  });
  const isUnsettled = Object.values(verdicts).some((results) => Object.values(results).includes(null));
  let more = byWl ? "1-WL separates them too." : "1-WL cannot tell them apart.";
  if (isSeparated === null) more = `Compare them with graph_hash. ${byWl ? "1-WL separates them." : ""}`;
  else if (!isSeparated && byWl) more = "1-WL does separate them.";
  else if (!isSeparated && firstToSeparate.length) more = `Nor by 1-WL, but by ${firstToSeparate.join(" and ")}.`;
  else if (!isSeparated) more = `Nor by any other test ${isUnsettled ? "that finished" : "here"}, which does not prove them isomorphic.`;
  if (isUnsettled && isSeparated !== null) more += " A test marked ? would take too long here: use graph_hash.";
  const outcome = { true: "Separated by", false: "Not separated by", null: "Too long to compute here:" }[isSeparated];
  byId("verdict").replaceChildren(html("b", {}, `${outcome} ${testName(mode, delta)}.`), ` ${more}`.trimEnd());
  byId("verdict").className = isSeparated ? "separated" : "";

  const cell = (test, d) => {
    const element = html("td", {}, { true: "yes", false: "no", null: "?" }[verdicts[test][d]] ?? "–");
    element.classList.toggle("separated", verdicts[test][d] === true);
    element.classList.toggle("current", test === mode && d === delta);
    return element;
  };
  byId("tests").replaceChildren(
    html("tr", {}, ...["Separated at δ", ...deltas].map((text) => html("th", { scope: "col" }, text))),
    ...Object.keys(verdicts).map((test) =>
      html("tr", {}, html("th", { scope: "row" }, TEST_NAMES[test]), ...deltas.map((d) => cell(test, d))),
    ),
  );
  byId("verdict").hidden = byId("tests").hidden = false;
}
