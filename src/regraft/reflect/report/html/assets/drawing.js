// Draws a scene with Cytoscape.

const FONT_SIZE = 13;
const MARGIN = 16;
const NARROW = 560;
// On a phone the whole scene would be too small to read.
const LEAST_NARROW_ZOOM = 0.75;
const canvas = document.getElementById("canvas");
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${FONT_SIZE}px sans-serif`;

function styles() {
  const palette = getComputedStyle(document.documentElement);
  const colour = (name) => palette.getPropertyValue(`--${name}`).trim();
  const stroke = (name) => ({ "line-color": colour(name), "target-arrow-color": colour(name), opacity: 1 });
  const fills = ["package", "module", "class", "variable"].map((kind) => [`node.${kind}`, { "background-color": colour(kind) }]);
  const bySelector = {
    node: {
      shape: "round-rectangle", width: "data(width)", height: "data(height)", label: "data(label)",
      "font-size": FONT_SIZE, "font-family": "sans-serif", color: colour("ink"), "text-wrap": "wrap", "line-height": 1.25,
      "text-valign": "center", "background-color": colour("card"), "border-width": 1, "border-color": colour("line"),
    },
    ...Object.fromEntries(fills),
    "node.external": { "border-style": "dashed", color: colour("faint") },
    "node.suspect": { "background-color": colour("amber-tint"), "border-color": colour("amber") },
    "node.first": { "background-color": colour("suspect") },
    "node.failing": { "background-color": colour("red-tint"), "border-color": colour("red"), color: colour("red") },
    "node.cycle": { "border-width": 2, "border-color": colour("amber") },
    "node.dangling": { "border-width": 2, "border-color": colour("red") },
    "node.changed, node.added": { "border-width": 3, "border-color": colour("green") },
    "node.added": { "background-color": colour("green-tint") },
    "node.removed": { "border-width": 3, "border-style": "dashed", "border-color": colour("red") },
    "node.chosen": { "underlay-color": colour("blue"), "underlay-opacity": 0.35, "underlay-padding": 6 },
    edge: {
      width: "data(width)", "curve-style": "bezier", "target-arrow-shape": "triangle", "arrow-scale": 0.85,
      ...stroke("line"), opacity: "data(opacity)",
    },
    "edge.column": { "curve-style": "taxi", "taxi-direction": "horizontal", "taxi-turn-min-distance": 4 },
    "edge.reads, edge.writes": { "line-style": "dotted" },
    "edge.deferred": { "line-style": "dashed" },
    "edge.inherits": { "target-arrow-fill": "hollow", "arrow-scale": 1.3 },
    "edge.observed": stroke("ink"),
    "edge.near": { ...stroke("blue"), "z-index": 1 },
    "edge.cycle": { ...stroke("amber"), width: 2.5 },
    "edge.added": { ...stroke("green"), width: 2.5 },
    "edge.removed": { ...stroke("red"), width: 2, "line-style": "dashed" },
  };
  return Object.entries(bySelector).map(([selector, style]) => ({ selector, style }));
}

const cy = cytoscape({ container: canvas, style: styles(), minZoom: 0.1, maxZoom: 3, autounselectify: true });
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => cy.style(styles()));

// The wheel and one finger scroll the page, so Cytoscape hears only of Ctrl + wheel and of two fingers.
const keepFromCytoscape = (type, isWanted) =>
  canvas.parentElement.addEventListener(type, (event) => isWanted(event) || event.stopPropagation(), { capture: true, passive: true });
keepFromCytoscape("wheel", (event) => event.ctrlKey || event.metaKey);
keepFromCytoscape("touchstart", (event) => event.touches.length > 1);
keepFromCytoscape("touchmove", (event) => event.touches.length > 1);

// The browser takes a swipe up or down, by `touch-action`, and leaves us one that starts sideways.
let finger = null;
canvas.addEventListener("pointerdown", (event) => {
  finger = event.pointerType === "touch" && event.isPrimary ? event : null;
});
canvas.addEventListener("pointermove", (event) => {
  if (event.pointerId !== finger?.pointerId) return;
  cy.panBy({ x: event.clientX - finger.clientX, y: event.clientY - finger.clientY });
  finger = event;
});

// How much fits, for a scene in columns.
function room() {
  const rows = Math.max(4, Math.floor((canvas.clientHeight - 2 * MARGIN) / ROW_HEIGHT));
  return { rows, isNarrow: canvas.clientWidth < NARROW };
}

function draw(scene) {
  cy.resize();
  const { isNarrow } = room();
  const boxes = new Map(scene.nodes.map((node) => [node, boxOf(node, scene.nameOf(node), isNarrow ? 22 : 40)]));
  if (scene.columns) placeInColumns(boxes, scene, isNarrow ? 44 : 80);
  else placeInLayers(boxes, scene.links);
  const opacity = Math.max(0.25, Math.min(1, 30 / scene.links.length));
  cy.elements().remove();
  cy.add([
    ...[...boxes].map(([node, { x, y, ...box }]) => ({ data: { ...box, id: node.id }, position: { x, y }, classes: classesOf(node) })),
    ...scene.links.map(({ source, target, kind, mark, weight }) => ({
      data: { source: source.id, target: target.id, width: 1.2 + Math.log10(weight), opacity },
      classes: [kind, mark, scene.columns && "column"].filter(Boolean),
    })),
  ]);
  fit();
  if (isNarrow && cy.zoom() < LEAST_NARROW_ZOOM) cy.zoom(LEAST_NARROW_ZOOM).center();
}

function classesOf(node) {
  const marks = {
    suspect: node.rank, first: node.rank === 1, failing: node.failing, cycle: node.holdsCycle, dangling: node.danglingInside,
  };
  return [node.kind, node.surgery, ...Object.keys(marks).filter((name) => marks[name])].filter(Boolean);
}

function boxOf(node, name, mostCharacters) {
  const shortened = name.length > mostCharacters ? `…${name.slice(1 - mostCharacters)}` : name;
  const facts = [node.likelihood, node.surgery, node.holdsCycle && "cycle", node.danglingInside && `${node.danglingInside} dangling`];
  const lines = [node.kind === "package" ? `${shortened}/` : shortened, facts.filter(Boolean).join(" · ")].filter(Boolean);
  const width = 22 + Math.max(...lines.map((line) => ruler.measureText(line).width));
  return { label: lines.join("\n"), width, height: 12 + 16 * lines.length };
}

function fit() {
  cy.resize().fit(undefined, MARGIN);
  if (cy.zoom() > MOST_ZOOM) cy.zoom(MOST_ZOOM).center();
}

function zoomBy(factor) {
  cy.zoom({ level: cy.zoom() * factor, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
}

function highlight(node) {
  cy.elements().removeClass("chosen near");
  const drawn = cy.getElementById(node.id);
  if (drawn.empty()) return;
  drawn.addClass("chosen").connectedEdges().addClass("near");
  const { x1, x2, y1, y2 } = drawn.renderedBoundingBox();
  if (x1 < 0 || y1 < 0 || x2 > cy.width() || y2 > cy.height()) cy.center(drawn);
}
