// Unpacks the engine's results, and ties the controls to the panels.

async function unpack() {
  const bytes = Uint8Array.from(atob(byId("data").textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

function paintHeader({ graphs, about, maxDegree, modes }) {
  const isPair = graphs.length === 2;
  graphs.forEach((graph, side) => (graph.title ||= isPair ? `Graph ${side + 1}` : "Graph"));
  const sizes = graphs.map((g) => `${counted(g.numNodes, "vertex", "vertices")}, ${counted(g.numEdges, "edge")}`);
  const part = graphs[0].isWhole ? "" : ": one ball is drawn, with the colours and cuts that it has in the whole graph";
  byId("title").append(...graphs.flatMap((graph) => [" vs ", html("bdi", {}, graph.title)]).slice(1));
  const cap = maxDegree === null ? "" : ` No path passes through a hub, which has over ${counted(maxDegree, "neighbour")}.`;
  const noDfs = modes.includes("dfs") ? "" : " Parallel edges rule out dfs and its cuts.";
  byId("about").textContent = `${about || `${sizes.join(" vs ")}${part}.`}${cap}${noDfs}`;
  const isShown = {
    hubs: graphs.some((graph) => graph.hubs.length),
    labels: graphs.some((graph) => [...graph.labels, ...graph.edgeLabels].some(Boolean)),
    cuts: modes.includes("dfs"),
  };
  for (const item of document.querySelectorAll("[data-if]")) item.hidden = !isShown[item.dataset.if];
  document.title = `${byId("title").textContent} · sgn_fast`;
  document.body.classList.toggle("pair", isPair);
}

function explore(data) {
  // The round stays on the last one while the mode and δ change, until the user picks an earlier one.
  const state = { mode: data.mode, delta: data.delta, round: Infinity, zoom: 1, pointed: null };
  state.roots = data.graphs.map((graph) => graph.root);
  state.foci = [...state.roots];

  function change(changes) {
    Object.assign(state, changes);
    const [plain, ours] = [data.colourings.bfs[1], data.colourings[state.mode][state.delta]];
    const last = Math.max(lastRound(plain), lastRound(ours));
    const round = Math.min(state.round, last);
    Object.assign(byId("round"), { max: last, value: round, disabled: !last });
    byId("round-number").value = `${round} of ${last}`;
    for (const { button, key, value } of choices) button.setAttribute("aria-pressed", state[key] === value);
    if (data.verdicts) paintVerdict(data, state);
    searchPanel.paint(state);
    wlPanel.paint("1-WL", plain, state);
    ourPanel.paint(testName(state.mode, state.delta), ours, state, state.mode === "dfs" && data.hasEdgeLabels);
    point(state.pointed);
  }

  function point(pointed) {
    state.pointed = pointed;
    for (const panel of [searchPanel, wlPanel, ourPanel]) panel.point(state);
  }

  function pick(side, vertex) {
    state.foci[side] = vertex;
    if (data.graphs[side].isWhole) state.roots[side] = vertex;
    change({});
  }

  function addChoice(id, key, value) {
    const button = byId(id).appendChild(html("button", { type: "button" }, value));
    button.addEventListener("click", () => change({ [key]: value }));
    return { button, key, value };
  }

  // A notebook may lay the frame out long after it loads.
  const resizes = new ResizeObserver(() => change({}));
  function newScene(side, hasNames) {
    const onPoint = (vertex) => point({ side, vertex });
    const onPick = (vertex) => pick(side, vertex);
    const scene = new Scene(data.graphs[side], { hasNames, keepsShape: data.keepsShape, onPoint, onPick });
    resizes.observe(scene.element);
    return scene;
  }

  paintHeader(data);
  const choices = [
    ...data.modes.map((mode) => addChoice("modes", "mode", mode)),
    ...data.deltas.map((delta) => addChoice("deltas", "delta", delta)),
  ];
  const searchPanel = new SearchPanel(data, newScene, pick);
  const [wlPanel, ourPanel] = ["wl", "ours"].map((id) => new ColourPanel(id, data, newScene));
  byId("round").addEventListener("input", ({ target }) =>
    change({ round: target.value === target.max ? Infinity : Number(target.value) }),
  );
  byId("zoom").addEventListener("input", ({ target }) => change({ zoom: Number(target.value) }));
  change({});
}

explore(await unpack());
