// The reader's filters, and drawing the page under them.

import { data, scopes, works } from "counting";
import { makeList } from "list";
import { PANELS, figures } from "panels";
import { counted, element, number, share } from "text";

// By facet: the key that was clicked, and its label.
const filters = new Map();
const main = document.querySelector("main");
let narrowList;
let drawing = Promise.resolve();
let requests = 0;

// Drawings run one after another, and one that a later click has outdated is skipped.
function redraw() {
  const request = ++requests;
  main.ariaBusy = true;
  drawing = drawing.then(async () => {
    if (request === requests) await draw().catch(reportError);
    main.ariaBusy = request !== requests;
  });
}

function toggle(facet, key, label) {
  if (filters.get(facet)?.key === key) filters.delete(facet);
  else filters.set(facet, { key, label });
  redraw();
}

function drawBar(scope) {
  const chips = [...filters].map(([facet, { key, label }]) => {
    const properties = { className: "chip", dir: "auto", ariaLabel: `Clear ${label}`, onclick: () => toggle(facet, key) };
    return element("button", properties, element("span", {}, label));
  });
  const clear = element("button", { className: "action" }, "Clear all");
  clear.onclick = () => {
    filters.clear();
    redraw();
  };
  const hint = "Click a year or a name to filter the whole page.";
  document.getElementById("filters").replaceChildren(...(chips.length ? [...chips, clear] : [hint]));
  const isExact = data.embedded === data.works;
  const part = isExact ? scope.total : works.filter(scope.holds).length;
  const whole = isExact ? counted(data.works, "work") : counted(data.listed, "listed work");
  document.getElementById("count").textContent = chips.length ? `${number(part)} of ${whole}` : "";
  document.getElementById("figures").replaceChildren(...figures(scope).map(([name, figure, note]) =>
    element("div", {}, element("dt", {}, name), element("dd", { className: "figure" }, figure), element("dd", {}, note))));
}

async function drawPanel(section, scope) {
  const { kind, facet, chip, note, empty } = section.dataset;
  const body = section.querySelector(".body");
  const counts = facet ? scope.count(facet) : { known: 0, distinct: 0 };
  const pick = (key, label = key) => toggle(facet, key, `${chip}: ${label}`);
  const own = await PANELS[kind]({ body, facet, counts, scope, chosen: filters.get(facet)?.key, pick });
  const values = {
    total: counted(scope.total, "work"),
    known: number(counts.known),
    distinct: number(counts.distinct),
    share: share(counts.known, scope.total),
    ...own,
  };
  section.querySelector(".note").textContent = own ? note.replace(/\{(\w+)\}/g, (_, name) => values[name]) : "";
  if (!own) body.replaceChildren(element("p", { className: "empty" }, empty));
}

async function draw() {
  const focused = document.activeElement;
  const section = focused.closest("section");
  const top = section?.getBoundingClientRect().top;
  const scopeOf = await scopes(filters);
  drawBar(scopeOf());
  await Promise.all([...document.querySelectorAll("[data-kind]")].map((each) => drawPanel(each, scopeOf(each.dataset.facet))));
  if (narrowList) narrowList(scopeOf().holds);
  else narrowList = makeList();
  // What was clicked keeps its place on the screen and the keyboard's focus, though it was drawn anew.
  if (focused.isConnected) return;
  if (section) scrollBy(0, section.getBoundingClientRect().top - top);
  (document.getElementById(focused.id || "filters") ?? document.getElementById("filters")).focus({ preventScroll: true });
}

redraw();
