// The side panel. Strings are only ever appended as text.

const MOST_LISTED = 200;
const MOST_LINES = 3000;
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

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function nodeLink(node, text) {
  const link = element("a", { href: "#" }, text);
  link.dataset.node = node.id;
  return link;
}

function listing(heading, nodes, nameOf = (node) => node.id) {
  if (!nodes.length) return [];
  const items = nodes.slice(0, MOST_LISTED).map((node) => element("li", {}, nodeLink(node, nameOf(node))));
  if (nodes.length > MOST_LISTED) items.push(element("li", {}, `and ${nodes.length - MOST_LISTED} more`));
  return [element("h4", {}, `${heading} (${nodes.length})`), element("ul", { className: "plain" }, ...items)];
}

function sourceOf(node) {
  if (!node.text) return [];
  const last = Math.min(node.last, node.first + MOST_LINES - 1);
  const lines = picture.texts[node.text].split("\n").slice(node.first - 1, last);
  const rows = lines.map((line, offset) => {
    const row = element("span", { className: node.marked_lines?.includes(node.first + offset) ? "marked" : "" }, line);
    row.dataset.line = node.first + offset;
    return row;
  });
  if (last < node.last) rows.push(element("span", {}, `… and ${node.last - last} more lines`));
  const heading = node.surgery && node.surgery !== "added" ? "Source, before the patch" : "Source";
  return [element("h4", {}, heading), element("pre", { className: "source" }, ...rows)];
}

function relationsOf(node) {
  return Object.entries(RELATIONS).flatMap(([kind, [outgoing, incoming]]) => {
    const ends = (near, far) => [...new Set(node.edges.filter((e) => e.kind === kind && e[near] === node).map((e) => e[far]))];
    return [...listing(outgoing, ends("source", "target")), ...listing(incoming, ends("target", "source"))];
  });
}

function describe(node, actions) {
  const place = [node.test ? `test ${node.kind}` : node.kind, node.file && `${node.file}:${node.first}`];
  const buttons = Object.entries(actions).map(([label, onclick]) => element("button", { onclick }, label));
  const notes = (node.notes ?? []).map(([heading, text]) => [element("h4", {}, heading), element("p", {}, text)]);
  panel.replaceChildren(
    element("h3", {}, node.label),
    element("small", {}, place.filter(Boolean).join(" · ")),
    ...(buttons.length ? [element("div", { className: "actions" }, ...buttons)] : []),
    ...notes.slice(0, NOTES_ABOVE_SOURCE).flat(),
    ...sourceOf(node),
    ...notes.slice(NOTES_ABOVE_SOURCE).flat(),
    ...listing("Holds", node.children, shortName),
    ...relationsOf(node),
  );
  panel.scrollTop = 0;
  const marked = panel.querySelector(".marked");
  if (marked) marked.parentElement.scrollTop = marked.offsetTop - 120;
}

function listMatches(query) {
  const found = picture.nodes.filter((node) => node.id.toLowerCase().includes(query.toLowerCase()));
  const matches = listing("Matches", found.sort((a, b) => a.id.length - b.id.length));
  panel.replaceChildren(...(matches.length ? matches : [element("p", {}, "No node has that in its name.")]));
}
