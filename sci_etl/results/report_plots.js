// Plots of the fields, the cache and the cost.

const MOST_CATEGORIES = 8;
const figure = (title, note, plot) => el("figure", {}, el("figcaption", {}, el("h3", {}, title), small(note)), plot);

function brief(number) {
  const rounded = Number(number.toPrecision(10));
  return rounded && (Math.abs(rounded) >= 1e6 || Math.abs(rounded) < 1e-4) ? rounded.toExponential() : String(rounded);
}

// Each row is [label, size, text, class].
function bars(rows) {
  const most = Math.max(...rows.map(([, size]) => size)) || 1;
  const cells = rows.map(([label, size, text, kind]) => [
    el("span", {}, label),
    el("span", {}, el("i", { class: kind, style: `width: ${(100 * size) / most}%` })),
    el("span", { class: "number" }, text),
  ]);
  return el("div", { class: "bars" }, cells);
}

// Bins with round edges. Positive values that span over three decades get a logarithmic axis.
function binned(sorted) {
  const logarithmic = sorted[0] > 0 && sorted.at(-1) / sorted[0] > 1000;
  const scaled = logarithmic ? sorted.map(Math.log10) : sorted;
  const wanted = Math.min(16, Math.max(6, Math.sqrt(sorted.length)));
  const spread = scaled.at(-1) / wanted - scaled[0] / wanted;
  const rough = spread > Math.abs(scaled[0]) * 1e-9 ? spread : Math.abs(scaled[0]) / 10 || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const round = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const width = logarithmic || sorted.every(Number.isInteger) ? Math.max(round, 1) : round;
  // 0.3 / 0.1 is just under 3.
  const binOf = (value) => Math.floor(value / width + 1e-9);
  const first = binOf(scaled[0]);
  const counts = Array(binOf(scaled.at(-1)) - first + 1).fill(0);
  for (const value of scaled) counts[binOf(value) - first]++;
  const edge = (bin) => brief(logarithmic ? 10 ** ((first + bin) * width) : (first + bin) * width);
  return { counts, edge, logarithmic };
}

function histogram(title, numbers) {
  const sorted = Float64Array.from(numbers).sort();
  const { counts, edge, logarithmic } = binned(sorted);
  const [left, span, base, tallest] = [22, 296, 112, 96];
  const step = span / counts.length;
  const most = Math.max(...counts);
  const columns = counts.map((count, bin) => {
    const [x, height] = [left + bin * step, count && Math.max((tallest * count) / most, 1)];
    const hint = svg("title", {}, `${edge(bin)} to under ${edge(bin + 1)}: ${counted(count, "row")}`);
    const labelled = count && (whole(most).length * 7 < step || count === most);
    return [
      svg("rect", { x: x + 1, y: base - height, width: step - 2, height }, hint),
      labelled && svg("text", { x: x + step / 2, y: base - height - 4 }, whole(count)),
    ];
  });
  const edges = Array.from({ length: counts.length + 1 }, (_, bin) => edge(bin));
  const every = Math.ceil((Math.max(...edges.map((text) => text.length)) * 7 + 10) / step);
  const ticks = edges.map((text, bin) => {
    const x = left + bin * step;
    return !(bin % every) && [svg("line", { x1: x, x2: x, y1: base, y2: base + 4 }), svg("text", { x, y: base + 16 }, text)];
  });
  const axis = svg("line", { x1: left, x2: left + span, y1: base, y2: base });
  const median = sorted[(sorted.length - 1) >> 1] / 2 + sorted[sorted.length >> 1] / 2;
  const spread = `median ${brief(median)}, range ${brief(sorted[0])} to ${brief(sorted.at(-1))}`;
  const note = `${counted(sorted.length, "row")}; ${spread}${logarithmic ? "; logarithmic axis" : ""}`;
  return figure(title, note, svg("svg", { viewBox: "0 0 340 132", role: "img", "aria-label": `Histogram of ${title}` }, columns, axis, ticks));
}

function commonValues(title, values) {
  const counts = new Map();
  for (const value of values.map(shown)) counts.set(value, (counts.get(value) ?? 0) + 1);
  const top = [...counts].sort((a, b) => b[1] - a[1]).slice(0, MOST_CATEGORIES);
  if (top[0][1] === 1 || top.some(([value]) => value.length > 80)) return null;
  const note = `${counted(values.length, "row")}${counts.size > top.length ? `; the ${top.length} commonest of ${whole(counts.size)} values` : ""}`;
  return figure(title, note, bars(top.map(([value, count]) => [value, count, whole(count)])));
}

function fieldPlots() {
  const plots = fields.map(({ name, unit, index }) => {
    const values = entities.map((row) => row.values[index]).filter((value) => value != null && value !== "");
    const numbers = values.filter((value) => typeof value === "number");
    const title = unit ? `${name} (${unit})` : name;
    return values.length && (numbers.length * 2 >= values.length ? histogram(title, numbers) : commonValues(title, values));
  });
  return plots.some(Boolean) ? el("div", { class: "cards" }, plots) : empty("No field has values to plot.");
}

const dollars = (amount) => (amount == null ? "not known" : `$${amount && amount < 0.1 ? amount.toPrecision(2) : amount.toFixed(2)}`);

function costPlots() {
  const { cache = {}, usage = {} } = run;
  const stages = Object.entries(run.stages ?? {});
  const lookups = (stages.length ? stages : [["all stages", cache]]).flatMap(([stage, { hits = 0, misses = 0 }]) => [
    [`${stage}, hits`, hits, whole(hits)],
    [`${stage}, misses`, misses, whole(misses), "light"],
  ]);
  const total = (cache.hits ?? 0) + (cache.misses ?? 0);
  const rate = total ? `${whole(cache.hits)} of ${counted(total, "question")} answered from the cache` : "Not used in this run";
  const money = [
    ["Saved by the cache", usage.saved ?? 0, dollars(usage.saved)],
    ["Paid", usage.cost ?? 0, dollars(usage.cost), "light"],
  ];
  const spent = `${counted(usage.requests ?? 0, "request")}; ${whole(usage.input_tokens)} tokens in, ${whole(usage.output_tokens)} out`;
  return el("div", { class: "cards wide" }, figure("Cache", rate, bars(lookups)), figure("Cost of this run", spent, bars(money)));
}
