// The picture as a tree of nodes with edges between them.

const picture = JSON.parse(document.getElementById("picture").textContent);
const isRun = document.body.classList.contains("run");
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

// What is wrong inside a package, module or class shows on it too.
for (const node of picture.nodes.filter((each) => each.dangling || each.in_cycle)) {
  for (const holder of ancestry(node)) {
    holder.danglingInside = (holder.danglingInside ?? 0) + (node.dangling ?? 0);
    holder.holdsCycle ||= node.in_cycle;
  }
}

function shortName(node) {
  if (node.kind === "module" && node.file.endsWith("__init__.py")) return "__init__";
  return node.label.slice(node.label.lastIndexOf(".") + 1);
}

// Strings are only ever appended as text.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
