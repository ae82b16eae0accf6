// Moving about: what is drawn, the trail that leads back, and what clicks do.

const isRun = document.body.classList.contains("run");

function show(scene, place, nameOf, suffix = []) {
  draw(scene, nameOf);
  const step = (label, go) => element("a", { href: "#", onclick: (event) => (event.preventDefault(), go()) }, label);
  const start = step(isRun ? "Around the fault" : picture.opening ? "Selection" : "Repo", begin);
  const steps = ancestry(place).map((node) => step(shortName(node), () => enter(node)));
  document.getElementById("trail").replaceChildren(start, ...steps, ...suffix.map((text) => element("span", {}, text)));
  const cut = `The ${scene.nodes.length} most connected of ${scene.total} nodes. Search finds the rest.`;
  document.getElementById("notice").textContent =
    scene.total > scene.nodes.length ? cut : scene.total ? "" : "There is nothing to draw.";
}

function enter(node) {
  if (!node.children.length && node !== root) return showNeighbours(node);
  const prefix = `${node.label}.`;
  const nameOf = (inner) =>
    inner.holder === node ? shortName(inner) : inner.label.startsWith(prefix) ? inner.label.slice(prefix.length) : inner.label;
  show(inside(node), node, nameOf);
  choose(node);
}

function showNeighbours(node) {
  show(around(node), node, (near) => near.label, ["neighbours"]);
  choose(node);
}

function choose(node) {
  const actions = {};
  if (!isRun && cy.hasElementWithId(node.id) && node.children.length) actions["Open"] = () => enter(node);
  if (!isRun && node.edges.length) actions["Neighbours"] = () => showNeighbours(node);
  describe(node, actions);
  highlight(node);
}

function begin() {
  if (picture.opening) {
    show(exactly(picture.opening.map((id) => byId.get(id))), root, (node) => node.label);
    return choose(byId.get(picture.selected) ?? root);
  }
  let top = root;
  while (top.children.length === 1 && top.children[0].children.length && top.kind !== "module") top = top.children[0];
  enter(top);
}

function goTo(node) {
  if (cy.hasElementWithId(node.id)) choose(node);
  else if (node.kind === "package" || node.kind === "module") enter(node);
  else showNeighbours(node);
}

cy.on("tap", "node", (event) => choose(byId.get(event.target.id())));
cy.on("dbltap", "node", (event) => enter(byId.get(event.target.id())));
document.getElementById("fit").onclick = fit;
document.getElementById("search").oninput = (event) => listMatches(event.target.value.trim());
document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-node]");
  if (!link) return;
  event.preventDefault();
  if (byId.has(link.dataset.node)) goTo(byId.get(link.dataset.node));
  document.querySelector(".viewer").scrollIntoView({ block: "nearest" });
});
window.addEventListener("resize", fit);
begin();
