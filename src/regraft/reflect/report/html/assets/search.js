// The search box. It takes a name, a path, `path:line`, or a test's id as pytest writes it.

const MOST_MATCHES = 50;
const search = document.getElementById("search");
const matches = document.getElementById("matches");

// A path may be given from above the repo, or from a folder inside it.
const isPathOf = (node, path) => `/${node.file}`.endsWith(`/${path}`) || path.endsWith(`/${node.file}`);

// Lowest is best, and -1 is no match.
function closeness(node, query) {
  const lower = query.toLowerCase();
  const [id, name] = [node.id.toLowerCase(), shortName(node).toLowerCase()];
  const isModule = node.kind === "module";
  return [
    node.id === query || (isModule && node.file === query),
    `.${node.id}`.endsWith(`.${query}`) || (isModule && isPathOf(node, query)),
    `.${id}`.endsWith(`.${lower}`),
    name.startsWith(lower),
    name.includes(lower),
    isModule && node.file.toLowerCase().includes(lower),
    id.includes(lower),
  ].indexOf(true);
}

function innermostAt(path, line) {
  const holding = picture.nodes.filter((node) => node.file && isPathOf(node, path) && node.first <= line && line <= node.last);
  return holding.sort((a, b) => a.last - a.first - (b.last - b.first) || b.id.length - a.id.length);
}

function find(typed) {
  const query = typed.trim().replaceAll("\\", "/").replace(/^\.\//, "");
  const [, path, line, test] = query.match(/^(.+\.py)(?::(\d+).*|::([^[]+).*)$/) ?? [];
  if (line) return { nodes: innermostAt(path, Number(line)), line };
  if (test) return { nodes: picture.nodes.filter((node) => node.label === test.replaceAll("::", ".") && isPathOf(node, path)) };
  const scored = picture.nodes.map((node) => ({ node, score: closeness(node, query) })).filter(({ score }) => score >= 0);
  const isExternal = ({ node }) => node.kind === "external";
  scored.sort((a, b) => a.score - b.score || isExternal(a) - isExternal(b) || a.node.id.length - b.node.id.length);
  return { nodes: scored.map(({ node }) => node) };
}

function listMatches() {
  matches.hidden = !search.value.trim();
  if (matches.hidden) return;
  const { nodes, line } = find(search.value);
  const items = nodes.slice(0, MOST_MATCHES).map((node) => {
    const link = linkTo({ node: node.id, line }, node.id, "code");
    return element("li", {}, link, element("small", {}, node.file ?? node.kind));
  });
  if (nodes.length > MOST_MATCHES) items.push(element("li", {}, `and ${nodes.length - MOST_MATCHES} more`));
  const nothing = `Nothing ${picture.opening ? "on this page " : ""}has that name or path.`;
  matches.replaceChildren(items.length ? element("ul", { className: "plain" }, ...items) : element("p", {}, nothing));
}

search.oninput = search.onfocus = listMatches;
search.parentElement.onkeydown = (event) => {
  const stops = [search, ...(matches.hidden ? [] : matches.querySelectorAll("a"))];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) stops[stops.indexOf(event.target) + step]?.focus();
  else if (event.key === "Enter" && event.target === search) stops[1]?.click();
  else if (event.key === "Escape") {
    search.focus();
    matches.hidden = true;
  } else return;
  event.preventDefault();
};
for (const type of ["pointerdown", "focusin"]) {
  document.addEventListener(type, (event) => {
    if (!search.parentElement.contains(event.target)) matches.hidden = true;
  });
}
