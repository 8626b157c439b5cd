// Draws the map. Zooming moves the nodes apart and keeps their sizes, so more labels fit.

const byId = (id) => document.getElementById(id);
const { nodes, links, clusters, weight } = JSON.parse(byId("data").textContent);
const map = byId("map");
const card = byId("card");

const COLOURS = [
  "#d1495b", "#2f7fbf", "#3f9b5b", "#e8a020", "#8a62b8", "#22aab0",
  "#a5683a", "#e07bb5", "#9aa525", "#34508f", "#ee7330", "#6f8f8a",
];
const GREY = "#a8a8a8";
const DRAWN_LINKS = 700;
const MARGIN = 36;

const colourOf = (cluster) => COLOURS[cluster - 1] ?? GREY;
const largest = Math.max(1, ...nodes.map((node) => node.weight));
const strongest = links[0]?.[2] ?? 1;
const view = { scale: 1, x: 0, y: 0, fitted: 1 };
const ruler = document.createElement("canvas").getContext("2d");
let chosenCluster = null;
let hovered = null;
let nodeSize = 1;

function add(parent, tag, attributes = {}) {
  const element = document.createElementNS(map.namespaceURI, tag);
  set(element, attributes);
  return parent.appendChild(element);
}

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
}

function addNode(node) {
  node.share = Math.sqrt(node.weight / largest);
  node.links = [];
  node.anchor = add(byId("nodes"), "a", { "aria-label": node.label, tabindex: 0 });
  if (node.url) set(node.anchor, { href: node.url, target: "_blank", rel: "noreferrer" });
  node.circle = add(node.anchor, "circle", { fill: colourOf(node.cluster) });
  node.font = 10 + 5 * node.share;
  node.text = add(byId("labels"), "text", { "font-size": node.font.toFixed(1) });
  node.text.textContent = node.label.length > 46 ? `${node.label.slice(0, 44)}…` : node.label;
  ruler.font = `${node.font}px ${map.getAttribute("font-family")}`;
  node.width = ruler.measureText(node.text.textContent).width;
  for (const event of ["pointerenter", "focus"]) node.anchor.addEventListener(event, () => hover(node));
  for (const event of ["pointerleave", "blur"]) node.anchor.addEventListener(event, () => hover(null));
}

function addLink(layer, [source, target, strength], attributes) {
  const width = (0.5 + (2.5 * (strength - 1)) / strongest).toFixed(2);
  return { a: nodes[source], b: nodes[target], path: add(layer, "path", { "stroke-width": width, ...attributes }) };
}

function curve({ a, b, path }) {
  const bend = [(a.left + b.left) / 2 + (b.top - a.top) / 7, (a.top + b.top) / 2 + (a.left - b.left) / 7];
  const [from, over, to] = [[a.left, a.top], bend, [b.left, b.top]].map((point) => point.map((n) => n.toFixed(1)));
  path.setAttribute("d", `M${from}Q${over} ${to}`);
}

function draw() {
  for (const node of nodes) {
    node.left = view.x + node.x * view.scale;
    node.top = view.y - node.y * view.scale;
    const radius = 2.2 + nodeSize * node.share;
    set(node.circle, { cx: node.left.toFixed(1), cy: node.top.toFixed(1), r: radius.toFixed(1) });
    set(node.text, { x: node.left.toFixed(1), y: (node.top + node.font / 3).toFixed(1) });
  }
  drawn.forEach(curve);
  emphasise();
}

function emphasise() {
  const words = byId("search").value.trim().toLowerCase();
  const near = hovered && new Set([hovered, ...hovered.links.flatMap(([a, b]) => [nodes[a], nodes[b]])]);
  const isShown = (node) =>
    near
      ? near.has(node)
      : (!chosenCluster || node.cluster === chosenCluster) &&
        `${node.label} ${node.title ?? ""} ${node.id}`.toLowerCase().includes(words);
  for (const node of nodes) node.circle.classList.toggle("faded", !isShown(node));
  byId("links").classList.toggle("faded", Boolean(near || words || chosenCluster));
  byId("own-links").replaceChildren();
  for (const link of hovered?.links ?? []) curve(addLink(byId("own-links"), link, { "stroke-opacity": 0.3 }));
  placeLabels(nodes.filter(isShown));
}

// The larger node keeps its label where two would touch.
function placeLabels(candidates) {
  const { width, height } = map.getBoundingClientRect();
  const placed = new Set();
  for (const node of hovered ? [hovered, ...candidates] : candidates) {
    const isInView = node.left > 0 && node.left < width && node.top > 0 && node.top < height;
    const touches = (other) =>
      Math.abs(other.left - node.left) < (other.width + node.width) / 2 + 8 &&
      Math.abs(other.top - node.top) < (other.font + node.font) / 2 + 6;
    if (isInView && !placed.values().some(touches)) placed.add(node);
  }
  for (const node of nodes) node.text.setAttribute("display", placed.has(node) ? "inline" : "none");
}

function hover(node) {
  hovered = node;
  emphasise();
  card.hidden = !node;
  if (!node) return;
  const count = `${weight[0].toUpperCase()}${weight.slice(1)}: ${node.weight?.toLocaleString("en") ?? "unknown"}`;
  const lines = [node.label, node.title, count, node.id].filter(Boolean);
  card.replaceChildren(...lines.map((line) => Object.assign(document.createElement("div"), { textContent: line, dir: "auto" })));
  const { width, height } = map.getBoundingClientRect();
  const beside = (at, size, room) => Math.max(0, at + 16 + size > room ? at - 16 - size : at + 16);
  card.style.left = `${beside(node.left, card.offsetWidth, width)}px`;
  card.style.top = `${beside(node.top, card.offsetHeight, height)}px`;
}

function fit() {
  const { width, height } = map.getBoundingClientRect();
  const range = (key) => [Math.min, Math.max].map((extreme) => extreme(...nodes.map((node) => node[key])));
  const [[left, right], [bottom, top]] = [range("x"), range("y")];
  const scales = [(width - 3 * MARGIN) / (right - left), (height - MARGIN) / (top - bottom)];
  view.scale = view.fitted = Math.min(...scales, 160);
  view.x = width / 2 - ((left + right) / 2) * view.scale;
  view.y = height / 2 + ((bottom + top) / 2) * view.scale;
  const meanShare = nodes.reduce((sum, node) => sum + node.share, 0.01) / nodes.length;
  nodeSize = Math.min(Math.max((0.2 * view.scale) / meanShare, 6), 30);
  draw();
}

function zoom(factor, x = map.clientWidth / 2, y = map.clientHeight / 2) {
  const scale = Math.min(Math.max(view.scale * factor, view.fitted / 2), view.fitted * 100);
  view.x = x - ((x - view.x) * scale) / view.scale;
  view.y = y - ((y - view.y) * scale) / view.scale;
  view.scale = scale;
  hovered = null;
  card.hidden = true;
  draw();
}

function followDrags() {
  let last = null;
  let distance = 0;
  map.addEventListener("pointerdown", (event) => ([last, distance] = [event, 0]));
  addEventListener("pointerup", () => (last = null));
  addEventListener("pointermove", (event) => {
    if (last?.pointerId !== event.pointerId) return;
    const [x, y] = [event.clientX - last.clientX, event.clientY - last.clientY];
    [view.x, view.y, last] = [view.x + x, view.y + y, event];
    distance += Math.hypot(x, y);
    draw();
  });
  map.addEventListener("dragstart", (event) => event.preventDefault());
  // A drag that ends on a node is no click.
  map.addEventListener("click", (event) => event.detail && distance > 4 && event.preventDefault());
}

function addLegend() {
  for (const { number, name, size } of legend) {
    const button = byId("legend").appendChild(document.createElement("button"));
    button.textContent = `${name} (${size})`;
    button.style.setProperty("--colour", colourOf(number));
    button.addEventListener("click", () => {
      chosenCluster = chosenCluster === number ? null : number;
      for (const other of byId("legend").children) other.ariaPressed = other === button && chosenCluster !== null;
      emphasise();
    });
  }
}

// What is in view, with the legend below it, as a figure that needs no style sheet.
function save() {
  const { width, height } = map.getBoundingClientRect();
  const footer = byId("legend").getBoundingClientRect();
  const figure = document.createElementNS(map.namespaceURI, "svg");
  set(figure, { width, height: height + byId("legend").scrollHeight, "font-family": map.getAttribute("font-family") });
  add(figure, "rect", { width: "100%", height: "100%", fill: "#fff" });
  const copy = figure.appendChild(map.cloneNode(true));
  set(copy, { width, height });
  for (const element of copy.querySelectorAll(".faded")) element.setAttribute("opacity", 0.12);
  [...byId("legend").children].forEach((button, at) => {
    const box = button.getBoundingClientRect();
    const [x, y] = [box.left, height + box.top - footer.top + byId("legend").scrollTop + 12];
    add(figure, "circle", { cx: x + 12, cy: y, r: 5.5, fill: colourOf(legend[at].number) });
    add(figure, "text", { x: x + 24, y: y + 5, "font-size": 14 }).textContent = button.textContent;
  });
  const file = new Blob([new XMLSerializer().serializeToString(figure)], { type: "image/svg+xml" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: "map.svg" }).click();
}

const legend = clusters.filter(({ number, size }) => number <= COLOURS.length && size > 1);
nodes.forEach(addNode);
for (const link of links) for (const end of link.slice(0, 2)) nodes[end].links.push(link);
// The strongest of all, and each node's own, so that a field of few citations has links too.
const strong = new Set([...links.slice(0, DRAWN_LINKS), ...nodes.flatMap((node) => node.links.slice(0, 3))]);
const drawn = [...strong].reverse().map((link) => {
  const [a, b] = [nodes[link[0]].cluster, nodes[link[1]].cluster];
  return addLink(byId("links"), link, { stroke: a === b ? colourOf(a) : GREY, "stroke-opacity": strong.size < DRAWN_LINKS ? 0.7 : 0.3 });
});
addLegend();
followDrags();
map.addEventListener("wheel", (event) => {
  event.preventDefault();
  const box = map.getBoundingClientRect();
  zoom(Math.exp(-Math.max(-150, Math.min(event.deltaY, 150)) / 400), event.clientX - box.left, event.clientY - box.top);
});
byId("in").addEventListener("click", () => zoom(1.5));
byId("out").addEventListener("click", () => zoom(1 / 1.5));
byId("fit").addEventListener("click", fit);
byId("save").addEventListener("click", save);
byId("search").addEventListener("input", emphasise);
new ResizeObserver(fit).observe(map.parentElement);
fit();
