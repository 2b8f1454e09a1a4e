// The panel that shows one root's search. Balls, η and blocks are looked up, never worked out.

const BLOCK_TINTS = ["#0f8b8d", "#8e44ad", "#a06a00", "#2457b8", "#c2255c", "#4d7c0f"];

function members(graph, set) {
  const mask = BigInt(`0x${graph.sets[set]}`);
  return [...graph.names.keys()].filter((v) => (mask >> BigInt(v)) & 1n);
}

function searchFrom(graph, root, { mode, delta }) {
  const stored = graph.tables[graph.searches[mode][delta]][root];
  const { ball = [], distance, eta, blocks = [], bridges = [] } = stored ?? {};
  return {
    pairs: new Map(ball.map((v, i) => [v, { distance: distance[i], eta: members(graph, eta[i]) }])),
    blocks: blocks.map((set) => members(graph, set)),
    bridges: new Set(bridges.map((ends) => edgeKey(...ends))),
  };
}

const blockTint = (index) => BLOCK_TINTS[index % BLOCK_TINTS.length];
const blockName = (index) => `b${index + 1}`;

function searchEdgeLook({ pairs, blocks, bridges }, mode, a, b) {
  if (mode === "bfs") {
    if (pairs.get(a)?.eta.includes(b)) return { kind: "path", head: a };
    if (pairs.get(b)?.eta.includes(a)) return { kind: "path", head: b };
  }
  if (bridges.has(edgeKey(a, b))) return { kind: "bridge" };
  const block = blocks.findIndex((vertices) => vertices.includes(a) && vertices.includes(b));
  return block < 0 ? { kind: "idle" } : { kind: "block", tint: blockTint(block) };
}

class SearchPanel {
  constructor(data, newScene, pick) {
    this.detour = data.maxDegree === null ? "" : ", by paths that pass through no hub";
    this.sides = data.graphs.map((graph, side) => {
      const options = graph.names.map((name, v) => html("option", { value: v }, name));
      const menu = html("select", {}, ...options);
      menu.disabled = !graph.isWhole || !options.length;
      menu.addEventListener("change", () => pick(side, Number(menu.value)));
      const [counts, scene] = [html("span", { class: "counts" }), newScene(side, true)];
      const caption = html("figcaption", { class: "caption" }, html("label", {}, "Root ", menu), counts);
      if (data.graphs.length === 2) caption.prepend(html("bdi", {}, graph.title));
      document.querySelector("#search .figures").append(html("figure", {}, caption, scene.element));
      return { graph, menu, counts, scene };
    });
    document.querySelector("#search small").hidden = !data.graphs[0].isWhole;
  }

  paint(state) {
    const isDfs = state.mode === "dfs";
    byId("search-name").textContent = isDfs ? "Blocks of the ball" : "Ego shortest-path graph";
    for (const item of document.querySelectorAll("[data-mode]")) item.hidden = item.dataset.mode !== state.mode;
    this.searches = this.sides.map(({ graph, menu, counts, scene }, side) => {
      const root = state.roots[side];
      const search = searchFrom(graph, root, state);
      const depth = Math.max(...[...search.pairs.values()].map((pair) => pair.distance));
      const vertexLook = (v) => {
        if (!search.pairs.has(v)) return { kind: "outside" };
        const { distance } = search.pairs.get(v);
        const tint = `hsl(218 78% ${72 + (22 * (distance - 1)) / Math.max(depth - 1, 1)}%)`;
        return { kind: v === root ? "root" : "", mark: `d${distance}`, tint };
      };
      const tags = search.blocks.map((members, i) => ({ text: blockName(i), tint: blockTint(i), members }));
      scene.place(state.zoom, state.foci[side]);
      scene.paint(vertexLook, (a, b) => searchEdgeLook(search, state.mode, a, b), tags);
      menu.value = root;
      const parts = [counted(search.blocks.length, "block"), counted(search.bridges.size, "bridge")];
      counts.textContent = [`${search.pairs.size} in the ball`, ...(isDfs ? parts : [])].join(" · ");
      return search;
    });
  }

  point({ pointed, roots, delta }) {
    const pair = pointed && this.searches[pointed.side].pairs.get(pointed.vertex);
    this.sides.forEach(({ scene }, side) =>
      side === pointed?.side ? scene.highlight(pointed.vertex, pair?.eta) : scene.highlight(),
    );
    const readout = byId("eta");
    if (!pointed) return readout.replaceChildren("Point at a vertex to see η: whom it listens to in this search.");
    const name = (v) => html("bdi", {}, this.sides[pointed.side].graph.names[v]);
    const [vertex, root] = [pointed.vertex, roots[pointed.side]];
    const label = this.sides[pointed.side].graph.labels[vertex];
    const labelled = label ? [" · label ", html("bdi", {}, label)] : [];
    const outside = [name(vertex), ` is more than δ = ${delta} from the root `, name(root), this.detour];
    if (!pair) return readout.replaceChildren(...outside, ...labelled);
    const heard = pair.eta.flatMap((v) => [", ", name(v)]).slice(1);
    const place = vertex === root ? ["the root listens to nobody"] : [`distance ${pair.distance} from `, name(root)];
    readout.replaceChildren(
      html("b", {}, "η(", name(vertex), ") = {", ...heard, "}"),
      html("span", { class: "counts" }, " · ", ...place, ...labelled),
    );
  }
}
