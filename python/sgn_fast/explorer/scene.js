// One drawing of one graph. It knows geometry only: panels say how each vertex and edge looks.

const SVG = "http://www.w3.org/2000/svg";
const LABEL_LENGTH = 14;

// Strings among the children become text nodes, so that names are never parsed.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);
const byId = (id) => document.getElementById(id);
const edgeKey = (a, b) => `${Math.min(a, b)}-${Math.max(a, b)}`;
const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en-GB")} ${count === 1 ? one : many}`;

function clipped(name) {
  const letters = [...name];
  return letters.length > LABEL_LENGTH ? `${letters.slice(0, LABEL_LENGTH - 1).join("")}…` : name;
}

const longest = (texts) => Math.max(0, ...texts.map((text) => clipped(text).length));

function outline(radius, isDiamond) {
  const reach = radius * 1.3;
  if (isDiamond) return `M0 ${-reach}L${reach} 0 0 ${reach} ${-reach} 0Z`;
  return `M${-radius} 0a${radius} ${radius} 0 1 0 ${2 * radius} 0a${radius} ${radius} 0 1 0 ${-2 * radius} 0`;
}

// The distance to the nearest other point that three points in four have at least.
function spacing(points) {
  const nearest = points.map(([x, y], v) =>
    Math.min(...points.map(([a, b], u) => (u === v ? Infinity : Math.hypot(x - a, y - b)))),
  );
  return nearest.sort((a, b) => a - b)[points.length >> 2];
}

// For each vertex, the direction of the widest gap between its edges, which is where its name goes.
function openings({ positions, edges }) {
  const angles = positions.map(() => []);
  for (const [a, b] of edges.flatMap(([a, b]) => [[a, b], [b, a]])) {
    angles[a].push(Math.atan2(positions[b][1] - positions[a][1], positions[b][0] - positions[a][0]));
  }
  return angles.map((around) => {
    if (!around.length) return Math.PI / 2;
    around.sort((a, b) => a - b);
    const gaps = around.map((angle, i) => (around[i + 1] ?? around[0] + 2 * Math.PI) - angle);
    const widest = gaps.indexOf(Math.max(...gaps));
    return around[widest] + gaps[widest] / 2;
  });
}

class Scene {
  constructor(graph, { hasNames, keepsShape, onPoint, onPick }) {
    this.graph = graph;
    // A little stretching uses the frame better, and does a layout of our own no harm.
    this.stretch = keepsShape ? 1 : 1.3;
    this.spacing = spacing(graph.positions);
    this.openings = openings(graph);
    this.edges = graph.edges.map(([a, b]) => svg("line", { "data-edge": edgeKey(a, b) }));
    this.arrows = svg("path", { class: "arrows" });
    this.tags = svg("g");
    this.hasNames = hasNames;
    this.notes = hasNames || graph.labels.some(Boolean) ? graph.names.map(() => svg("text")) : [];
    this.edgeLabels = graph.edgeLabels.map((label) => label && svg("text", { class: "edge-label" }, clipped(label)));
    this.longestName = hasNames ? longest(graph.names) : 0;
    this.longestLabel = longest(graph.labels);
    this.vertices = graph.names.map((name, v) => {
      const parts = [svg("path", { class: "ring" }), svg("path", { class: "shape" }), svg("text", { class: "mark" })];
      const attributes = { "data-vertex": v, role: "button", "aria-label": name, tabindex: hasNames ? 0 : -1 };
      const vertex = svg("g", attributes, ...parts);
      vertex.addEventListener("pointerenter", () => onPoint(v));
      vertex.addEventListener("focus", () => onPoint(v));
      vertex.addEventListener("click", () => onPick(v));
      vertex.addEventListener("keydown", (event) => event.key === "Enter" && onPick(v));
      return vertex;
    });
    const texts = [...this.edgeLabels.filter(Boolean), ...this.notes];
    this.element = svg("svg", {}, ...this.edges, this.arrows, this.tags, ...this.vertices, ...texts);
    if (!graph.names.length) {
      this.element.append(svg("text", { class: "notice", x: "50%", y: "50%" }, "This graph has no vertices"));
    }
  }

  // Fits the graph to the frame. Zooming in brings the vertex `focus` towards the middle.
  place(zoom, focus) {
    const { graph, hasNames, longestName } = this;
    const [positions, letters] = [graph.positions, longestName + this.longestLabel];
    const { width, height } = this.element.getBoundingClientRect();
    const margins = this.notes.length ? [Math.min(30 + 6 * letters, width / 5), 34] : [16, 16];
    const axes = [width, height].map((size, axis) => {
      const values = positions.map((point) => point[axis]);
      const [low, high] = [Math.min(...values), Math.max(...values)];
      const scale = Math.max(size - 2 * margins[axis], 1) / Math.max(high - low, 1);
      return { size, scale, centre: values[focus] + ((low + high) / 2 - values[focus]) / zoom };
    });
    const scale = Math.min(axes[0].scale, axes[1].scale);
    this.points = positions.map((point) =>
      axes.map((axis, i) => axis.size / 2 + (point[i] - axis.centre) * zoom * Math.min(axis.scale, this.stretch * scale)),
    );
    const room = this.spacing * scale * zoom || Infinity;
    this.radius = Math.max(3, Math.min(hasNames ? 13 : 11, room * 0.4));
    const isCrowded = room < (letters <= 3 ? 23 : 26 + 2 * letters);
    // Short names sit inside their vertices, and the marks beside them, unless the marks would then be hidden.
    this.hasNamesInside = hasNames && longestName <= 3 && !isCrowded;
    this.element.classList.toggle("crowded", isCrowded);
    this.element.classList.toggle("names-inside", this.hasNamesInside);
    this.element.style.setProperty("--line", `${Math.max(1, this.radius / 5.5)}px`);
    const largest = this.hasNamesInside && longestName === 3 ? 10 : 12;
    this.element.style.setProperty("--mark", `${Math.min(largest, this.radius * (hasNames ? 1.1 : 1.4))}px`);
  }

  // `vertexLook(v)` gives {kind, tint, mark, isDiamond}; `edgeLook(a, b, index)` gives {kind, tint, head},
  // where `head` is the end that an arrow points at. Each tag is {text, tint, members}.
  paint(vertexLook, edgeLook, tags = []) {
    const { points, radius } = this;
    this.vertices.forEach((vertex, v) => {
      const { kind = "", tint = "", mark = "", isDiamond } = vertexLook(v);
      const [ring, shape, text] = vertex.children;
      fill(vertex, { class: `vertex ${kind}${this.graph.hubs.includes(v) ? " hub" : ""}`, transform: `translate(${points[v]})` }, []);
      vertex.style.setProperty("--tint", tint);
      ring.setAttribute("d", outline(radius * 1.15 + 1.5, isDiamond));
      shape.setAttribute("d", outline(radius, isDiamond));
      const name = clipped(this.graph.names[v]);
      text.textContent = this.hasNamesInside ? name : mark;
      const note = this.hasNames ? (this.hasNamesInside ? mark : name) : "";
      if (this.notes.length) this.writeBeside(v, kind, clipped(this.graph.labels[v]), note);
    });
    let arrows = "";
    this.graph.edges.forEach(([a, b], index) => {
      const { kind = "", tint = "", head } = edgeLook(a, b, index);
      const [[x1, y1], [x2, y2]] = [points[a], points[b]];
      fill(this.edges[index], { class: `edge ${kind}`, x1, y1, x2, y2 }, []).style.setProperty("--tint", tint);
      const label = this.edgeLabels[index];
      if (label) {
        const fits = Math.hypot(x2 - x1, y2 - y1) - 2 * radius > 6 + 5 * label.textContent.length;
        fill(label, { x: (x1 + x2) / 2, y: (y1 + y2) / 2, visibility: fits ? "visible" : "hidden" }, []);
      }
      if (head !== undefined) arrows += this.arrowhead(points[a + b - head], points[head]);
    });
    this.arrows.setAttribute("d", arrows);
    this.tags.replaceChildren(
      ...tags.map(({ text, tint, members }) => {
        const [x, y] = this.clearSpot(members.map((v) => points[v]));
        return svg("text", { class: "tag", x, y, style: `--tint: ${tint}` }, text);
      }),
    );
  }

  // The middle of some points or, if a vertex would hide a tag there, the clearest spot on the way to one.
  clearSpot(corners) {
    const middle = [0, 1].map((axis) => corners.reduce((sum, point) => sum + point[axis], 0) / corners.length);
    const spots = [middle, ...corners.map(([x, y]) => [(x + middle[0]) / 2, (y + middle[1]) / 2])];
    const room = spots.map(([x, y]) =>
      Math.min(this.radius + 10, ...this.points.map(([a, b]) => Math.hypot(x - a, y - b))),
    );
    return spots[room.indexOf(Math.max(...room))];
  }

  writeBeside(v, kind, label, note) {
    const text = [label, note].filter(Boolean).join(" ");
    const [name, [x, y], angle] = [this.notes[v], this.points[v], this.openings[v]];
    const [across, down] = [this.radius + 9 + 3 * text.length, this.radius + 12];
    name.replaceChildren(...(label ? [svg("tspan", { class: "label" }, label)] : []), text.slice(label.length));
    fill(name, { class: `name ${kind}`, x: x + across * Math.cos(angle), y: y + down * Math.sin(angle) }, []);
  }

  arrowhead([x1, y1], [x2, y2]) {
    const length = Math.hypot(x2 - x1, y2 - y1) || 1;
    const [dx, dy] = [(x2 - x1) / length, (y2 - y1) / length];
    const size = 2 + this.radius * 0.7;
    const corner = (back, aside) => [x2 - dx * back - dy * aside, y2 - dy * back + dx * aside];
    const base = this.radius + size;
    return `M${corner(this.radius - 1, 0)}L${corner(base, size / 2)} ${corner(base, -size / 2)}Z`;
  }

  // Cheaper than painting, since it runs on every move of the pointer.
  highlight(pointed, heard = []) {
    for (const elements of [this.vertices, this.notes]) {
      elements.forEach((element, v) => {
        element.classList.toggle("pointed", v === pointed);
        element.classList.toggle("heard", heard.includes(v));
      });
    }
  }
}
