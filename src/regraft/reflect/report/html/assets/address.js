// What is shown is all in the URL, so that a node can be linked to and Back works.
// An address has a scene (`in`, `around` with `page`, or `cycle`), a chosen `node`, and a `line` of its source.

const currentAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function hrefOf(address) {
  const given = Object.entries(address).filter(([, value]) => value);
  // A bare "#" would scroll to the top of the page.
  return `#${new URLSearchParams(given).toString() || "start"}`;
}

const sceneAddress = (address) => ({ in: address.in, around: address.around, page: address.page, cycle: address.cycle });

// A report has only a few of the nodes that a module holds, so it never draws the inside of one.
const canEnter = (node) => !isRun && node.children.length > 0;
const openingAddress = (node) => (canEnter(node) ? { in: node.id } : { around: node.id });

// The node's own URL, unless it is drawn now and the scene can stay.
function addressOf(node) {
  return cy.hasElementWithId(node.id) ? { ...sceneAddress(shown.address), node: node.id } : { node: node.id };
}

// With a scene for a node that came without one, and with nothing that the picture lacks.
function completed(given) {
  const address = { ...given };
  for (const key of ["in", "around", "node"]) {
    if (!byId.has(address[key])) delete address[key];
  }
  if (!picture.cycles[address.cycle - 1]) delete address.cycle;
  const node = byId.get(address.node);
  if (!node || address.in || address.around || address.cycle || firstScene.nodes.includes(node)) return address;
  const isEntered = canEnter(node) && ["package", "module"].includes(node.kind);
  return { ...address, [isEntered ? "in" : "around"]: node.id };
}

function topOfRepo() {
  let top = root;
  while (top.children.length === 1 && top.children[0].children.length && top.kind !== "module") top = top.children[0];
  return top;
}

const firstScene = picture.opening ? exactly(picture.opening) : inside(topOfRepo());
