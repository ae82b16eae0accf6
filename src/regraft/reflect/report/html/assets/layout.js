// Where the boxes of a scene go. A box is {width, height}, and is given {x, y}.

const MOST_ZOOM = 1.25;
const ROW_HEIGHT = 36;

function placeInColumns(boxes, scene, gap) {
  const centre = Object.assign(boxes.get(scene.centre), { x: 0, y: 0 });
  scene.columns.forEach((column, index) => {
    const side = index ? 1 : -1;
    const stacked = column.map((node) => boxes.get(node));
    const heightOf = (box) => Math.max(ROW_HEIGHT, box.height + 8);
    let top = -stacked.reduce((sum, box) => sum + heightOf(box), 0) / 2;
    for (const box of stacked) {
      Object.assign(box, { x: side * (centre.width / 2 + gap + box.width / 2), y: top + heightOf(box) / 2 });
      top += heightOf(box);
    }
  });
}

// Linked nodes go in layers, in whichever direction fills the canvas better, and the rest in rows below them.
function placeInLayers(boxes, links) {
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
