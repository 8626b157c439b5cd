// How each kind of panel is drawn. Each gets its `body`, its facet's `counts`, the `scope` of works,
// the `chosen` key and `pick`, and returns the values for its note, or nothing when it is empty.

import { COLOURS, GREY, columns } from "charts";
import { data, median, works, worksOf } from "counting";
import { counted, element, link, number, share, table } from "text";

const TOP = 10;
const TOP_TYPES = 4;
const ONE_COLOUR = new Map([["Works", COLOURS[0]]]);
const ACCESS = { open: "Open licence", other: "Other terms", unknown: "Unknown" };
const STATEMENTS = {
  conflict: "Conflicts of interest", ethics: "Ethics", consent: "Consent", funding: "Funding", data: "Data",
};
const BIN_DAYS = { days_to_accept: 30, days_to_publish: 10 };
const BINS = 24;
const unfolded = new Set();

const bar = (label, figure, value, max) => [
  element("span", { dir: "auto" }, label),
  element("strong", {}, ...figure),
  element("meter", { max, value, ariaHidden: true }),
];

const bars = (items) =>
  element("ol", { className: "bars" }, ...items.map((item) => element("li", {}, item)));

function ranking(panel) {
  const { body, facet, counts, scope, chosen, pick } = panel;
  if (!counts.known) return;
  const all = counts.rows.slice(0, data.longestRanking);
  const whole = facet === "reach" ? counts.known : scope.total;
  const top = facet === "type" ? TOP_TYPES : TOP;
  const buttons = (unfolded.has(facet) ? all : all.slice(0, top)).map(({ key, label, works }) => {
    const figure = [number(works), element("small", {}, share(works, whole))];
    const properties = { id: `${facet}:${key}`, title: label, ariaPressed: key === chosen };
    const button = element("button", properties, ...bar(label, figure, works, all[0].works));
    button.onclick = () => pick(key, label);
    return button;
  });
  body.replaceChildren(bars(buttons));
  if (all.length > top) {
    const more = element("button", { className: "more", id: `more-${facet}` });
    more.append(unfolded.has(facet) ? "Show fewer" : `Show ${all.length < counts.distinct ? "the top" : "all"} ${all.length}`);
    more.onclick = () => {
      if (!unfolded.delete(facet)) unfolded.add(facet);
      ranking(panel);
      body.querySelector(".more").focus();
    };
    body.append(more);
  }
  return {};
}

// The keyboard's and a finger's way to a column.
function addChooser({ body, chosen, pick }, name, choices) {
  const id = `choose-${body.parentElement.dataset.kind}`;
  const select = element("select", { id, ariaLabel: name }, new Option(`Any ${name.toLowerCase()}`, ""));
  select.append(...choices.map(([key, label]) => new Option(label, key)));
  if (chosen != null && !choices.some(([key]) => key === chosen)) select.append(new Option(chosen));
  select.value = chosen ?? "";
  select.onchange = () => pick(select.value || chosen, select.selectedOptions[0].text);
  body.querySelector(".legend").append(select);
}

// A few very old works would squeeze all the others into a corner.
function yearsToDraw({ rows, known }) {
  const years = rows.toSorted((one, other) => one.key - other.key);
  const last = Number(years.at(-1).key);
  let first = Number(years[0].key);
  if (last - first > 50) {
    let early = known * 0.01;
    first = Math.max(years.find((row) => (early -= row.works) < 0).key, last - 150);
  }
  return Array.from({ length: last - first + 1 }, (_, place) => String(first + place));
}

async function byYear(panel, facet, groupOf, options) {
  const { body, counts, scope, chosen, pick } = panel;
  const xs = yearsToDraw(counts);
  const rows = new Map();
  for (const { key, works } of scope.count(facet).rows) {
    const [x] = key.split(" ", 1);
    const group = groupOf(key.slice(x.length + 1));
    const row = rows.get(`${x} ${group}`) ?? { x, group, works: 0 };
    if (xs.includes(x)) rows.set(`${x} ${group}`, { ...row, works: row.works + works });
  }
  await columns(body, { rows: [...rows.values()], xs, xTitle: "Year", chosen, pick, ...options });
  addChooser(panel, "Year", counts.rows.map(({ key }) => [key, key]).sort().reverse());
  return [...rows.values()].reduce((sum, row) => sum + row.works, 0);
}

async function typesByYear(panel) {
  const { counts, scope } = panel;
  if (!counts.known) return;
  const types = data.totals.type.rows.slice(0, COLOURS.length);
  const colours = new Map([...types.map((row, place) => [row.label, COLOURS[place]]), ["other types", GREY]]);
  const groupOf = (type) => types.find((row) => row.key === type)?.label ?? "other types";
  const drawn = await byYear(panel, "type_by_year", groupOf, { colours, height: 240 });
  const undrawn = [[scope.total - counts.known, "without a year"], [counts.known - drawn, "from earlier years"]]
    .filter(([works]) => works)
    .map(([works, why]) => `${number(works)} ${why}`)
    .join(" and ");
  return { drawn: number(drawn), undrawn: undrawn && ` Not drawn: ${undrawn}.` };
}

async function accessByYear(panel) {
  const { counts, scope } = panel;
  if (!counts.known) return;
  const colours = new Map([[ACCESS.open, COLOURS[2]], [ACCESS.other, COLOURS[0]], [ACCESS.unknown, GREY]]);
  await byYear(panel, "access_by_year", (key) => ACCESS[key], { colours, height: 280, isShare: true });
  const [open, unknown] = ["open", "unknown"].map((key) => worksOf(scope.count("access"), key));
  return { open: number(open), other: number(scope.total - open - unknown), unknown: number(unknown) };
}

function mostCited({ body, scope }) {
  const cited = works.filter((work) => work.cited_by_count && scope.holds(work));
  const top = cited.sort((one, other) => other.cited_by_count - one.cited_by_count).slice(0, TOP);
  if (!top.length) return;
  body.replaceChildren(bars(top.map(({ url, title, doi, year, status, cited_by_count: count }) => {
    const marks = [year, ["retracted", "withdrawn"].includes(status) && status].filter(Boolean);
    const label = (title ?? doi) + (marks.length ? ` (${marks.join(", ")})` : "");
    return link(url, ...bar(label, [number(count)], count, top[0].cited_by_count));
  })));
  return {};
}

async function percentiles(panel) {
  const { body, counts, chosen, pick } = panel;
  if (!counts.known) return;
  const span = (key) => `${key}–${Number(key) + 10}`;
  const keys = Array.from({ length: 10 }, (_, tenth) => String(10 * tenth));
  await columns(body, {
    rows: counts.rows.map(({ key, works }) => ({ x: span(key), group: "Works", works })),
    xs: keys.map(span),
    xTitle: "Percentile, from least to most cited",
    colours: ONE_COLOUR,
    height: 320,
    chosen: chosen && span(chosen),
    pick: (x) => pick(x.split("–")[0], x),
  });
  addChooser(panel, "Percentile", keys.map((key) => [key, span(key)]).reverse());
  const top = worksOf(counts, "90");
  return { top: number(top), topShare: share(top, counts.known), known: counted(counts.known, "article") };
}

async function days({ body, facet, counts }) {
  if (!counts.known) return;
  const width = BIN_DAYS[facet];
  const bins = [];
  for (const { key, works } of counts.rows) {
    const bin = Math.min(Math.floor(key / width), BINS);
    bins[bin] = (bins[bin] ?? 0) + works;
  }
  const span = (bin) => (bin < BINS ? `${bin * width}–${(bin + 1) * width - 1}` : `${BINS * width}+`);
  const rows = Array.from(bins, (works, bin) => ({ x: span(bin), group: "Works", works: works ?? 0 }));
  await columns(body, { rows, xs: rows.map((row) => row.x), xTitle: "Days", colours: ONE_COLOUR, height: 200 });
  return { median: number(median(counts)) };
}

function statements({ body, counts, scope }) {
  if (!counts.known) return;
  const part = (works, whole) => (whole ? `${number(works)} of ${number(whole)} (${share(works, whole)})` : "unknown");
  const rows = Object.entries(STATEMENTS).map(([kind, name]) => {
    const [nothing, something, unclear, absent] =
      ["nothing", "something", "unclear", "absent"].map((state) => worksOf(counts, `${kind} ${state}`));
    const stated = nothing + something + unclear;
    return [name, part(stated, stated + absent), part(nothing, nothing + something), scope.total - stated - absent];
  });
  body.replaceChildren(table(["On", "Have a statement", "Have nothing to declare", "Unknown"], rows));
  return {};
}

export const PANELS = { ranking, typesByYear, accessByYear, mostCited, percentiles, days, statements };

// The headline: a name, a figure, and what the figure is out of.
export function figures({ total, count }) {
  const [access, reach, citations, status] = ["access", "reach", "citations", "status"].map(count);
  const [open, unknown] = [worksOf(access, "open"), worksOf(access, "unknown")];
  const international = worksOf(reach, "international");
  const cited = citations.rows.reduce((sum, row) => sum + row.key * row.works, 0);
  return [
    ["Works", number(total), `in ${counted(count("journal").distinct, "journal")}`],
    [
      "Open access",
      share(open, total - unknown),
      `${number(open)} of ${number(total - unknown)} with a licence; ${number(unknown)} unknown`,
    ],
    [
      "International",
      share(international, reach.known),
      `${number(international)} of ${number(reach.known)} with a known country`,
    ],
    [
      "Citations",
      citations.known ? number(cited) : "unknown",
      citations.known ? `median ${number(median(citations))}, over ${counted(citations.known, "work")}` : "",
    ],
    ["Known retractions", number(worksOf(status, "retracted")), `and ${number(worksOf(status, "withdrawn"))} withdrawn`],
  ];
}
