// Shows what the URL says, and turns clicks and keys into URLs.

const viewer = document.querySelector(".viewer");
const shown = { address: {}, key: null, scene: null, node: root };

function sceneAt(address) {
  if (address.around) return around(byId.get(address.around), Math.max(1, Number.parseInt(address.page) || 1), room());
  if (address.in) return inside(byId.get(address.in));
  return address.cycle ? exactly(picture.cycles[address.cycle - 1]) : firstScene;
}

function showTrail(address, place) {
  const start = linkTo({}, isRun ? "Around the fault" : picture.opening ? "Selection" : "Repo");
  const steps = ancestry(place).map((node) => {
    return canEnter(node) ? linkTo({ in: node.id }, shortName(node)) : element("span", {}, shortName(node));
  });
  if (address.around) steps.push(element("span", {}, "neighbours"));
  if (address.cycle) steps.push(element("span", {}, `import cycle ${address.cycle}`));
  document.getElementById("trail").replaceChildren(start, ...steps);
}

function showNotice(scene) {
  const notice = document.getElementById("notice");
  if (scene.pages > 1) {
    // The pages go round, so that both links are always there to keep the focus.
    const turn = (by, id, text) => {
      const page = ((scene.page - 1 + by + scene.pages) % scene.pages) + 1;
      return Object.assign(linkTo({ around: scene.centre.id, page }, text), { id });
    };
    const count = `${scene.total - 1} neighbours, page ${scene.page} of ${scene.pages}`;
    notice.replaceChildren(count, turn(-1, "previous", "Previous"), turn(1, "following", "Next"));
  } else if (scene.total > scene.nodes.length) {
    notice.textContent = `${scene.nodes.length} of ${scene.total} nodes are drawn. Search finds the rest.`;
  } else {
    notice.textContent = scene.total ? "" : "There is nothing to draw.";
  }
}

function render() {
  const focused = document.activeElement;
  const address = completed(currentAddress());
  const place = byId.get(address.around ?? address.in) ?? (picture.opening || address.cycle ? root : topOfRepo());
  const key = hrefOf(sceneAddress(address));
  shown.address = address;
  if (key !== shown.key) {
    Object.assign(shown, { key, scene: sceneAt(address) });
    showTrail(address, place);
    showNotice(shown.scene);
    draw(shown.scene);
  }
  shown.node = byId.get(address.node) ?? (place === root ? byId.get(picture.selected) : null) ?? place;
  describe(shown.node, address);
  highlight(shown.node);
  document.getElementById("chosen").textContent = `${shown.node.kind} ${shown.node.label}`;
  if (!focused.isConnected) (document.getElementById(focused.id) ?? panel.firstChild).focus({ preventScroll: true });
}

// At once, where `hashchange` would come only after the next key.
function go(href, { replace = false } = {}) {
  if (href !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", href);
  render();
}

cy.on("tap", "node", (event) => go(hrefOf(addressOf(byId.get(event.target.id())))));
// Its first tap has already made an entry in the history.
cy.on("dbltap", "node", (event) => go(hrefOf(openingAddress(byId.get(event.target.id()))), { replace: true }));

canvas.onkeydown = (event) => {
  const { nodes } = shown.scene;
  const at = nodes.indexOf(shown.node);
  if (event.altKey || event.ctrlKey || event.metaKey || !nodes.length) return;
  if (event.key === "ArrowRight") go(hrefOf(addressOf(nodes[(at + 1) % nodes.length])), { replace: at >= 0 });
  else if (event.key === "ArrowLeft") go(hrefOf(addressOf(nodes.at(Math.max(at, 0) - 1))), { replace: at >= 0 });
  else if (event.key === "Enter" && at >= 0) go(hrefOf(openingAddress(shown.node)));
  else return;
  event.preventDefault();
};

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const isForThePicture = link.closest("#trail, #notice, .actions") || link.hash.startsWith("#cycle");
  go(link.getAttribute("href"));
  if (link.isConnected) panel.firstChild.focus({ preventScroll: true });
  if (isForThePicture) return canvas.scrollIntoView({ block: "nearest" });
  for (const part of [panel.firstChild, panel.querySelector(".opening")]) part?.scrollIntoView({ block: "nearest" });
});

document.getElementById("fit").onclick = fit;
document.getElementById("zoom-in").onclick = () => zoomBy(1.3);
document.getElementById("zoom-out").onclick = () => zoomBy(1 / 1.3);
window.addEventListener("popstate", render);

// A phone's address bar changes the window's height on every scroll, which must not undo the user's zoom.
let width = window.innerWidth;
window.addEventListener("resize", () => {
  if (viewer.hidden || width === window.innerWidth) return;
  width = window.innerWidth;
  shown.key = null;
  render();
});
if (!viewer.hidden) render();
