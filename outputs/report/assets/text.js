// Numbers in words, and elements. Text from records enters the page only as a text node.

const formatter = new Intl.NumberFormat("en-US");

export const number = (value) => formatter.format(value);

export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

// Never rounds a few to none, or most to all.
export function share(part, whole) {
  if (!whole) return "unknown";
  const ratio = part / whole;
  if (ratio > 0 && ratio < 0.001) return "<0.1%";
  if (ratio < 1 && ratio > 0.999) return ">99.9%";
  return `${(100 * ratio).toFixed(1)}%`;
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child != null));
  return made;
}

export const link = (href, ...children) =>
  element("a", { href, target: "_blank", rel: "noopener" }, ...children);

// The first column names each row, and the others are numbers.
export function table(columns, rows) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell, place) =>
    element(tag, { className: place ? "number" : "" }, typeof cell === "number" ? number(cell) : cell)));
  const head = element("thead", {}, line("th", columns));
  const body = element("tbody", {}, ...rows.map((row) => line("td", row)));
  return element("div", { className: "scroll", tabIndex: 0 }, element("table", {}, head, body));
}
