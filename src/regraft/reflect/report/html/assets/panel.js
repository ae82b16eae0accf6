// The side panel, which describes the chosen node.

const MOST_LISTED = 200;
const NOTES_ABOVE_SOURCE = 2;
const RELATIONS = {
  calls: ["Calls", "Called by"],
  imports: ["Imports", "Imported by"],
  inherits: ["Inherits from", "Subclasses"],
  reads: ["Reads", "Read by"],
  writes: ["Writes", "Written by"],
  decorates: ["Decorates", "Decorated by"],
};
const panel = document.getElementById("panel");

const linkTo = (address, text, className = "") => element("a", { href: hrefOf(address), className }, text);

// A node that the picture leaves out is only named.
function listing(heading, ids, nameOf = (id) => id) {
  if (!ids.length) return [];
  const items = ids.slice(0, MOST_LISTED).map((id) => {
    const name = byId.has(id) ? linkTo(addressOf(byId.get(id)), nameOf(id), "code") : element("code", {}, nameOf(id));
    return element("li", {}, name);
  });
  if (ids.length > MOST_LISTED) items.push(element("li", {}, `and ${ids.length - MOST_LISTED} more`));
  const scope = picture.is_whole ? "" : ", in the patch's files";
  return [element("h4", {}, `${heading}${scope} (${ids.length})`), element("ul", { className: "plain" }, ...items)];
}

function relation(heading, node, kind, near, far, leftOut = []) {
  const edges = node.edges.filter((edge) => edge.kind === kind && edge[near] === node);
  const ends = (isNew) => [...new Set(edges.filter((edge) => (edge.mark === "added") === isNew).map((edge) => edge[far].id))];
  return [...listing(heading, [...ends(false), ...leftOut]), ...listing(`${heading}, only with the patch`, ends(true))];
}

function relationsOf(node) {
  return Object.entries(RELATIONS).flatMap(([kind, [outgoing, incoming]]) => [
    ...relation(outgoing, node, kind, "source", "target", node.more_targets?.[kind]),
    ...relation(incoming, node, kind, "target", "source", node.more_sources?.[kind]),
  ]);
}

function contentsOf(node) {
  // Of a package or the repo, a report or a view knows only the modules that it shows.
  if (picture.opening && !node.file) return [];
  const ids = [...node.children.map((child) => child.id), ...(node.more_targets?.contains ?? [])];
  return listing("Holds", ids, (id) => (byId.has(id) ? shortName(byId.get(id)) : id.slice(id.lastIndexOf(".") + 1)));
}

function actionsOf(node, address) {
  const actions = [];
  if (canEnter(node) && cy.hasElementWithId(node.id)) actions.push(linkTo({ in: node.id }, "Open", "button"));
  if (!isRun && node.edges.length && address.around !== node.id) actions.push(linkTo({ around: node.id }, "Neighbours", "button"));
  return actions.length ? [element("div", { className: "actions" }, ...actions)] : [];
}

function describe(node, address) {
  const place = [node.test ? `test ${node.kind}` : node.kind, node.file && `${node.file}:${node.first}`];
  const notes = (node.notes ?? []).map(([heading, text]) => [element("h4", {}, heading), element("p", {}, text)]);
  panel.replaceChildren(
    element("h3", { tabIndex: -1 }, node.label),
    element("small", {}, place.filter(Boolean).join(" · ")),
    ...actionsOf(node, address),
    ...notes.slice(0, NOTES_ABOVE_SOURCE).flat(),
    ...sourceOf(node, address.line),
    ...notes.slice(NOTES_ABOVE_SOURCE).flat(),
    ...contentsOf(node),
    ...relationsOf(node),
  );
  panel.scrollTop = 0;
  scrollToOpeningLine(panel);
}
