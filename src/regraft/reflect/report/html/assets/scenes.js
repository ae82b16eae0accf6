// The parts of the picture that can be drawn at once. A scene is {nodes, links, total, nameOf}.

const MOST_DRAWN = 60;
const MOST_FLAT_MODULES = 30;
const fullName = (node) => node.label;

// `standsFor` says which drawn node takes the edges of each node.
function linksOf(standsFor, isWanted = () => true) {
  const links = new Map();
  for (const [node, source] of standsFor) {
    for (const edge of node.edges) {
      const target = standsFor.get(edge.target);
      if (edge.source !== node || !target || target === source || !isWanted(edge)) continue;
      const surgery = ["added", "removed"].includes(edge.mark) ? edge.mark : "";
      const key = JSON.stringify([source.id, target.id, surgery]);
      const link = links.get(key) ?? { source, target, kind: edge.kind, mark: edge.mark, weight: 0 };
      if (link.kind !== edge.kind) link.kind = "calls";
      if (link.mark === "deferred" || edge.mark === "cycle") link.mark = edge.mark;
      link.weight += 1;
      links.set(key, link);
    }
  }
  return [...links.values()];
}

const themselves = (nodes) => new Map(nodes.map((node) => [node, node]));
const isMarked = (node) => Boolean(node.surgery || node.rank || node.failing || node.danglingInside || node.holdsCycle);

// The marked nodes, and then the best connected.
function trimmed(nodes, links, nameOf) {
  const degree = new Map(nodes.map((node) => [node, 0]));
  for (const { source, target, weight } of links) {
    for (const end of [source, target]) degree.set(end, degree.get(end) + weight);
  }
  const bestFirst = nodes.toSorted((a, b) => isMarked(b) - isMarked(a) || degree.get(b) - degree.get(a));
  const kept = new Set(bestFirst.slice(0, MOST_DRAWN));
  return {
    nodes: nodes.filter((node) => kept.has(node)),
    links: links.filter((link) => kept.has(link.source) && kept.has(link.target)),
    total: nodes.length,
    nameOf,
  };
}

function exactly(ids) {
  const nodes = ids.map((id) => byId.get(id)).filter(Boolean);
  return trimmed(nodes, linksOf(themselves(nodes)), fullName);
}

// What a package, module or class holds, each with the edges of all that is inside it.
function inside(holder) {
  const isFolder = holder === root || holder.kind === "package";
  const modules = isFolder ? descendants(holder).filter((node) => node.kind === "module") : [];
  const nodes = isFolder && modules.length <= MOST_FLAT_MODULES ? modules : holder.children;
  const standsFor = new Map(nodes.flatMap((node) => descendants(node).map((inner) => [inner, node])));
  const prefix = `${holder.label}.`;
  const nameOf = (inner) => {
    if (inner.holder === holder) return shortName(inner);
    return inner.label.startsWith(prefix) ? inner.label.slice(prefix.length) : inner.label;
  };
  return trimmed(nodes, linksOf(standsFor, (edge) => !isFolder || edge.kind === "imports"), nameOf);
}

// A node between a column of what uses it and one of what it uses. What does not fit goes on further pages.
function around(centre, page, { rows, isNarrow }) {
  const inOrder = (nodes) => [...new Set(nodes)].sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
  const users = inOrder(centre.edges.map((edge) => edge.source).filter((node) => node !== centre));
  const isUser = new Set(users);
  const used = inOrder(centre.edges.map((edge) => edge.target).filter((node) => node !== centre && !isUser.has(node)));
  const sides = isNarrow ? [[], [...users, ...used]] : [users, used];
  const pages = Math.max(1, ...sides.map((side) => Math.ceil(side.length / rows)));
  page = Math.min(page, pages);
  const columns = sides.map((side) => (side.length <= rows ? side : side.slice((page - 1) * rows, page * rows)));
  const nodes = [centre, ...columns.flat()];
  const links = linksOf(themselves(nodes), (edge) => edge.source === centre || edge.target === centre);
  return { nodes, links, total: 1 + users.length + used.length, nameOf: fullName, centre, columns, page, pages };
}
