// The counts under the reader's filters. counting.py describes both forms of the data.

export const data = JSON.parse(document.getElementById("data").textContent);

export const works = data.list.rows.map((row, number) => {
  const work = { number };
  data.list.columns.forEach((name, place) => (work[name] = row[place]));
  return work;
});

let unpacking;

// Only the first click pays for this.
function byWork() {
  return (unpacking ??= fetch(document.getElementById("by-work").textContent).then((packed) =>
    new Response(packed.body.pipeThrough(new DecompressionStream("gzip"))).json()));
}

function eachValue({ sizes, values }, visit) {
  for (let work = 0, next = 0; work < sizes.length; work++) {
    for (const end = next + sizes[work]; next < end; next++) visit(work, values[next]);
  }
}

function holders(facet, key) {
  const wanted = facet.keys.indexOf(key);
  const holds = new Uint8Array(data.embedded);
  eachValue(facet, (work, value) => (holds[work] ||= value === wanted));
  return holds;
}

function recount(facet, passes) {
  const counts = new Uint32Array(facet.keys.length);
  eachValue(facet, (work, value) => (counts[value] += passes[work]));
  const rows = [];
  counts.forEach((works, place) => {
    if (works) rows.push({ key: facet.keys[place], label: facet.labels[place], works });
  });
  rows.sort((one, other) => other.works - one.works);
  const known = facet.sizes.reduce((sum, size, work) => sum + (size && passes[work]), 0);
  return { rows, known, distinct: rows.length };
}

// `filters` maps a facet to its chosen value. The result gives the works that pass them all but
// the one of `own`, so that a chart goes on showing the values beside the chosen one.
export async function scopes(filters) {
  const facets = filters.size ? await byWork() : {};
  const held = [...filters].map(([name, { key }]) => [name, holders(facets[name], key)]);
  return (own) => {
    const masks = held.filter(([name]) => name !== own).map(([, mask]) => mask);
    const passes = masks.length && masks.reduce((one, other) => one.map((yes, n) => yes & other[n]));
    const isWhole = !passes || data.embedded < data.works;
    return {
      total: isWhole ? data.works : passes.reduce((sum, yes) => sum + yes, 0),
      count: (name) => (isWhole ? data.totals[name] : recount(facets[name], passes)),
      holds: (work) => !passes || passes[work.number] === 1,
    };
  };
}

export const worksOf = (counts, key) => counts.rows.find((row) => row.key === key)?.works ?? 0;

// Of a facet whose keys are numbers.
export function median({ rows, known }) {
  const sorted = rows.toSorted((one, other) => one.key - other.key);
  const at = (place) => Number(sorted.find((row) => (place -= row.works) < 0).key);
  return (at(Math.floor((known - 1) / 2)) + at(Math.floor(known / 2))) / 2;
}
