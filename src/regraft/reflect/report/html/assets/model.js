// The picture as a tree of nodes with edges between them, and the parts of it that can be drawn at once.

const MOST_DRAWN = 60;
const MOST_FLAT_MODULES = 30;
const picture = JSON.parse(document.getElementById("picture").textContent);
const root = { id: "", kind: "repo", label: "Repo", children: [], edges: [] };
const byId = new Map(picture.nodes.map((node) => [node.id, Object.assign(node, { children: [], edges: [] })]));

for (const node of picture.nodes) {
  node.holder = byId.get(node.parent) ?? root;
  if (node.kind !== "external") node.holder.children.push(node);
}
for (const [from, to, kind, mark] of picture.edges) {
  const edge = { source: picture.nodes[from], target: picture.nodes[to], kind, mark };
  edge.source.edges.push(edge);
  if (from !== to) edge.target.edges.push(edge);
}

const ancestry = (node) => (node === root ? [] : [...ancestry(node.holder), node]);
const descendants = (node) => [node, ...node.children.flatMap(descendants)];

function shortName(node) {
  if (node.kind === "module" && node.file.endsWith("__init__.py")) return "__init__";
  return node.label.slice(node.label.lastIndexOf(".") + 1);
}

// A scene is {nodes, links, total}. `standsFor` says which drawn node takes the edges of each node.
function sceneOf(nodes, standsFor, isWanted = () => true) {
  const links = new Map();
  for (const [node, source] of standsFor) {
    for (const edge of node.edges) {
      const target = standsFor.get(edge.target);
      if (edge.source !== node || !target || target === source || !isWanted(edge)) continue;
      const surgery = ["added", "removed"].includes(edge.mark) ? edge.mark : "";
      const key = JSON.stringify([source.id, target.id, surgery]);
      const link = links.get(key) ?? { source, target, kind: edge.kind, mark: edge.mark, weight: 0 };
      if (link.kind !== edge.kind) link.kind = "calls";
      if (link.mark === "deferred") link.mark = edge.mark;
      link.weight += 1;
      links.set(key, link);
    }
  }
  return trimmed(nodes, [...links.values()]);
}

function trimmed(nodes, links) {
  const degree = new Map(nodes.map((node) => [node, 0]));
  for (const { source, target, weight } of links) {
    for (const end of [source, target]) degree.set(end, degree.get(end) + weight);
  }
  const kept = new Set(nodes.toSorted((a, b) => degree.get(b) - degree.get(a)).slice(0, MOST_DRAWN));
  return {
    nodes: nodes.filter((node) => kept.has(node)),
    links: links.filter((link) => kept.has(link.source) && kept.has(link.target)),
    total: nodes.length,
  };
}

const exactly = (nodes) => sceneOf(nodes, new Map(nodes.map((node) => [node, node])));

// What a package, module or class holds, each with the edges of all that is inside it.
function inside(holder) {
  const isFolder = holder === root || holder.kind === "package";
  const modules = isFolder ? descendants(holder).filter((node) => node.kind === "module") : [];
  const nodes = isFolder && modules.length <= MOST_FLAT_MODULES ? modules : holder.children;
  const standsFor = new Map(nodes.flatMap((node) => descendants(node).map((inner) => [inner, node])));
  return sceneOf(nodes, standsFor, (edge) => !isFolder || edge.kind === "imports");
}

function around(centre) {
  const nodes = [...new Set([centre, ...centre.edges.flatMap((edge) => [edge.source, edge.target])])].filter(
    (node) => node === centre || !node.id.startsWith("builtins."),
  );
  const touches = (edge) => edge.source === centre || edge.target === centre;
  return sceneOf(nodes, new Map(nodes.map((node) => [node, node])), touches);
}
