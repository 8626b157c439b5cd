// The list of works, which DataTables searches, sorts and pages.

import { jQuery } from "datatables";
import { data, works } from "counting";
import { element, link } from "text";

const DataTable = jQuery.fn.dataTable;
const AUTHORS_SHOWN = 6;

function workCell({ url, title, doi, authors, status }) {
  const names = authors?.split("; ") ?? [];
  const shown = names.slice(0, AUTHORS_SHOWN).join(", ") + (names.length > AUTHORS_SHOWN ? " and others" : "");
  const badge = status && element("span", { className: "status" }, status);
  if (badge) badge.dataset.status = status;
  return element("div", { dir: "auto" }, link(url, title ?? doi), " ", badge, element("small", {}, shown));
}

const licenceOf = ({ license, is_open }) =>
  license == null ? "unknown" : is_open || license === "publisher" ? license : `${license}, later`;

// DataTables takes a string for HTML, also when it searches.
function textColumn(title, valueOf, { display, words = valueOf, ...options } = {}) {
  const render = (_, use, work) => {
    if (use === "display") return display?.(work) ?? element("span", { dir: "auto" }, valueOf(work) ?? "");
    if (use === "filter") return DataTable.util.escapeHtml(words(work) ?? "");
    return valueOf(work) ?? "";
  };
  return { title, data: null, type: "string", orderSequence: ["asc", "desc"], render, ...options };
}

const numberColumn = (title, name, options) =>
  ({ title, data: name, type: "num", defaultContent: "", orderSequence: ["desc", "asc"], ...options });

function download(table) {
  const formula = new RegExp(data.formulaStart, "g");
  const cell = (value) =>
    typeof value === "string" ? `"${value.replace(formula, "$1'$2").replaceAll('"', '""')}"` : (value ?? "");
  const { columns } = data.list;
  const shown = table.rows({ search: "applied", order: "applied" }).data().toArray();
  const lines = [columns, ...shown.map((work) => columns.map((name) => cell(work[name])))];
  // The byte-order mark tells Excel that it is UTF-8.
  const file = new Blob(["\ufeff", ...lines.map((line) => `${line.join(",")}\r\n`)], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(file), download: "works.csv" }).click();
}

// Returns the function that narrows the list to the works that pass a test.
export function makeList() {
  const button = element("button", { className: "action", onclick: () => download(table) }, "Download CSV");
  const table = new DataTable("#list", {
    data: works,
    columns: [
      textColumn("Title and authors", (work) => work.title ?? work.doi, {
        display: workCell,
        words: (work) => [work.title, work.authors, work.doi, work.status, work.funders, work.institutions].join(" "),
      }),
      numberColumn("Year", "year"),
      textColumn("Published in", (work) => work.journal, { className: "journal" }),
      numberColumn("Cited", "cited_by_count", { searchable: false, render: DataTable.render.number(",", ".", 0) }),
      textColumn("Licence", licenceOf, { className: "licence" }),
    ],
    order: [[1, "desc"]],
    autoWidth: false,
    searchDelay: 150,
    lengthMenu: [10, 25, 100],
    layout: { topStart: "search", topEnd: button, bottomStart: ["info", "pageLength"], bottomEnd: { paging: { buttons: 5 } } },
    language: {
      search: "Search",
      searchPlaceholder: "title, author, journal, funder, DOI",
      info: "_START_ to _END_ of _TOTAL_ _ENTRIES-TOTAL_",
      infoEmpty: "No works",
      infoFiltered: "",
      lengthMenu: "_MENU_ a page",
      entries: { _: "works", 1: "work" },
      emptyTable: "There is no work.",
      zeroRecords: "No listed work matches.",
    },
  });
  return (holds) => table.search.fixed("filters", (_, work) => holds(work)).draw();
}
