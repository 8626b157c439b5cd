// Column charts, drawn by Vega-Lite. Text from records enters only as data.

import vegaEmbed from "vega-embed";
import { element, table } from "text";

// Told apart with the common kinds of colour blindness too. Grey is kept for the rest.
export const COLOURS = ["#23679e", "#e9a23b", "#3fa796", "#c9573d", "#8c6bb1"];
export const GREY = "#c3cbd3";

const CONFIG = {
  font: getComputedStyle(document.body).fontFamily,
  background: "transparent",
  view: { stroke: null },
  axis: {
    labelColor: "#566472", titleColor: "#566472", titleFontWeight: "normal", labelFontSize: 11,
    labelPadding: 5, gridColor: "#e8ecf0", domainColor: GREY, tickColor: GREY,
  },
};
const views = new Map();

// Rows have x, group and works. `xs` are all the columns in order, and `colours` maps each group
// to its own. With `pick`, a column can be clicked or chosen from a list.
export async function columns(body, { rows, xs, xTitle, colours, height, isShare, chosen, pick }) {
  const groups = [...colours.keys()].filter((group) => rows.some((row) => row.group === group));
  const sums = new Map(xs.map((x) => [x, 0]));
  for (const row of rows) sums.set(row.x, sums.get(row.x) + row.works);
  const values = rows.map((row) => ({
    ...row,
    order: groups.indexOf(row.group),
    share: row.works / sums.get(row.x),
    of: sums.get(row.x),
    opacity: chosen == null || row.x === chosen ? 1 : 0.3,
  }));

  const chart = element("div", { className: "chart" });
  const swatch = (group) => element("i", { style: `background: ${colours.get(group)}` });
  const legend = groups.map((group) => element("span", {}, swatch(group), group));
  const cells = (x) => groups.map((group) =>
    rows.reduce((sum, row) => sum + (row.x === x && row.group === group ? row.works : 0), 0));
  const numbers = table([xTitle, ...groups], xs.filter((x) => sums.get(x)).map((x) => [x, ...cells(x)]));
  const details = element("details", { open: body.querySelector("details")?.open ?? false });
  details.append(element("summary", {}, "Numbers"), numbers);
  views.get(body)?.finalize();
  body.replaceChildren(element("div", { className: "legend" }, ...(colours.size > 1 ? legend : [])), chart, details);
  chart.style.minHeight = `${height}px`;

  const step = [1, 2, 5, 10, 20, 50].find((gap) => (xs.length / gap) * 42 <= chart.clientWidth) ?? 100;
  const ticks = xs.filter((x, place) => (xTitle === "Year" && xs.length > step ? x : place) % step === 0);
  const x = {
    field: "x",
    type: "ordinal",
    title: xTitle === "Year" ? null : xTitle,
    scale: { domain: xs, paddingInner: 0.15, paddingOuter: Math.max(0.1, (6 - xs.length) / 2), round: false },
    axis: { values: ticks, labelAngle: 0, labelOverlap: true, labelSeparation: 6 },
  };
  const y = {
    field: isShare ? "share" : "works",
    type: "quantitative",
    title: null,
    scale: isShare ? { domain: [0, 1] } : {},
    // More ticks than works would put one at half a work.
    axis: { format: isShare ? "%" : ",d", tickCount: isShare ? 4 : Math.min(4, Math.max(...sums.values())), domain: false, ticks: false },
  };
  const tooltip = [
    { field: "x", title: xTitle },
    ...(colours.size > 1 ? [{ field: "group", title: "Kind" }] : []),
    { field: "works", title: "Works", format: "," },
    ...(colours.size > 1 ? [{ field: "of", title: "Of", format: "," }] : []),
  ];
  const cursor = pick ? "pointer" : "default";
  const spec = {
    width: "container",
    height,
    autosize: { type: "fit", contains: "padding" },
    padding: 2,
    config: CONFIG,
    encoding: { x },
    layer: [
      // So that the whole height above a short column can be clicked.
      {
        data: { values: [...sums].filter(([, works]) => works).map(([x, works]) => ({ x, works })) },
        mark: { type: "bar", opacity: 0, cursor, aria: false },
        encoding: { tooltip: tooltip.filter(({ field }) => field === "x" || field === "works") },
      },
      {
        data: { values },
        mark: { type: "bar", cursor },
        encoding: {
          y,
          tooltip,
          color: { field: "group", legend: null, scale: { domain: groups, range: groups.map((group) => colours.get(group)) } },
          order: { field: "order" },
          opacity: { field: "opacity", type: "quantitative", scale: null },
        },
      },
    ],
  };
  // ast: expressions are interpreted, because the page's security policy forbids eval.
  const drawn = await vegaEmbed(chart, spec, { actions: false, renderer: "svg", ast: true });
  if (pick) drawn.view.addEventListener("click", (_, item) => item?.datum?.x && pick(item.datum.x));
  views.set(body, drawn);
}
