// Draws a scene with Cytoscape, laid out in layers by dagre.

const FONT_SIZE = 13;
const MOST_LABEL_CHARACTERS = 40;
const MOST_ZOOM = 1.25;
const palette = getComputedStyle(document.documentElement);
const colour = (name) => palette.getPropertyValue(`--${name}`).trim();
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${FONT_SIZE}px sans-serif`;

const stroke = (name) => ({ "line-color": colour(name), "target-arrow-color": colour(name), opacity: 1 });
const styles = {
  node: {
    shape: "round-rectangle", width: "data(width)", height: "data(height)", label: "data(label)",
    "font-size": FONT_SIZE, "font-family": "sans-serif", color: colour("ink"), "text-wrap": "wrap", "line-height": 1.25,
    "text-valign": "center", "background-color": "#fff", "border-width": 1, "border-color": "#b6c0ba",
  },
  ...Object.fromEntries(
    ["package", "module", "class", "variable"].map((kind) => [`node.${kind}`, { "background-color": colour(kind) }]),
  ),
  "node.external": { "border-style": "dashed", color: colour("faint") },
  "node[score > 0]": { "background-color": "mapData(score, 0, 1, #fff3dc, #ffab4a)", "border-color": "#d9a45b" },
  "node.failing": { "background-color": colour("red-tint"), "border-color": colour("red"), color: colour("red") },
  "node.changed, node.added": { "border-width": 3, "border-color": colour("green") },
  "node.added": { "background-color": colour("green-tint") },
  "node.removed": { "border-width": 3, "border-style": "dashed", "border-color": colour("red") },
  "node.chosen": { "underlay-color": colour("blue"), "underlay-opacity": 0.2, "underlay-padding": 6 },
  edge: {
    width: "data(width)", "curve-style": "bezier", "target-arrow-shape": "triangle", "arrow-scale": 0.85,
    "line-color": "#98a39d", "target-arrow-color": "#98a39d", opacity: "data(opacity)",
  },
  "edge.reads, edge.writes": { "line-style": "dotted" },
  "edge.deferred": { "line-style": "dashed" },
  "edge.inherits": { "target-arrow-fill": "hollow", "arrow-scale": 1.3 },
  "edge.observed": stroke("ink"),
  "edge.near": { ...stroke("blue"), "z-index": 1 },
  "edge.added": { ...stroke("green"), width: 2.5 },
  "edge.removed": { ...stroke("red"), width: 2, "line-style": "dashed" },
};
const cy = cytoscape({
  container: document.getElementById("canvas"),
  style: Object.entries(styles).map(([selector, style]) => ({ selector, style })),
  minZoom: 0.1,
  maxZoom: 3,
  autounselectify: true,
});

function draw(scene, nameOf) {
  const boxes = new Map(scene.nodes.map((node) => [node, boxOf(node, nameOf(node))]));
  place(boxes, scene.links);
  const opacity = Math.max(0.25, Math.min(1, 30 / scene.links.length));
  cy.elements().remove();
  cy.add([
    ...[...boxes].map(([node, { x, y, ...box }]) => ({
      data: { ...box, id: node.id, score: Math.sqrt(node.score ?? 0) },
      position: { x, y },
      classes: [node.kind, node.surgery, node.failing && "failing"].filter(Boolean),
    })),
    ...scene.links.map(({ source, target, kind, mark, weight }) => ({
      data: { source: source.id, target: target.id, width: 1.2 + Math.log10(weight), opacity },
      classes: [kind, mark].filter(Boolean),
    })),
  ]);
  fit();
}

function fit() {
  cy.resize().fit(undefined, 24);
  if (cy.zoom() > MOST_ZOOM) cy.zoom(MOST_ZOOM).center();
}

function highlight(node) {
  cy.elements().removeClass("chosen near");
  cy.getElementById(node.id).addClass("chosen").connectedEdges().addClass("near");
}

function boxOf(node, name) {
  const shortened = name.length > MOST_LABEL_CHARACTERS ? `…${name.slice(1 - MOST_LABEL_CHARACTERS)}` : name;
  const facts = [node.score && `${Math.round(100 * node.score) || "<1"}%`, node.surgery].filter(Boolean).join(" · ");
  const lines = [node.kind === "package" ? `${shortened}/` : shortened, facts].filter(Boolean);
  const width = 22 + Math.max(...lines.map((line) => ruler.measureText(line).width));
  return { label: lines.join("\n"), width, height: 12 + 16 * lines.length };
}

// Linked nodes go in layers, in whichever direction fills the canvas better, and the rest in rows below them.
function place(boxes, links) {
  // A dense graph takes dagre minutes, and its heaviest links give the same shape.
  const heaviest = links.toSorted((a, b) => b.weight - a.weight);
  const linked = new Set();
  const guiding = heaviest.filter(({ source, target }, rank) => {
    const isNeeded = rank < 1.5 * boxes.size || !linked.has(source) || !linked.has(target);
    linked.add(source).add(target);
    return isNeeded;
  });
  const [best] = ["LR", "TB"].map((direction) => layered(boxes, guiding, direction)).sort((a, b) => b.zoom - a.zoom);
  for (const node of linked) Object.assign(boxes.get(node), best.positions.get(node));
  const loose = [...boxes].filter(([node]) => !linked.has(node)).map(([, box]) => box);
  const area = loose.reduce((sum, box) => sum + (box.width + 14) * 56, 0);
  const rowWidth = Math.max(best.width, Math.sqrt((area * cy.width()) / cy.height()));
  let [x, y] = [0, best.height + 44];
  for (const box of loose) {
    if (x && x + box.width > rowWidth) [x, y] = [0, y + 56];
    Object.assign(box, { x: x + box.width / 2, y });
    x += box.width + 14;
  }
}

function layered(boxes, links, rankdir) {
  if (!links.length) return { width: 0, height: 0, zoom: 1 };
  const graph = new dagre.graphlib.Graph().setGraph({ rankdir, nodesep: 16, edgesep: 4, ranksep: 48 });
  const keys = new Map([...boxes.keys()].map((node, index) => [node, `n${index}`]));
  const ends = new Set(links.flatMap((link) => [link.source, link.target]));
  for (const node of ends) graph.setNode(keys.get(node), { width: boxes.get(node).width, height: boxes.get(node).height });
  for (const { source, target, weight } of links) graph.setEdge(keys.get(source), keys.get(target), { weight });
  dagre.layout(graph);
  const { width, height } = graph.graph();
  const positionOf = (node) => (({ x, y }) => ({ x, y }))(graph.node(keys.get(node)));
  const positions = new Map([...ends].map((node) => [node, positionOf(node)]));
  return { positions, width, height, zoom: Math.min(cy.width() / width, cy.height() / height, MOST_ZOOM) };
}
