// Tables that search, sort and page. Only the page in view is in the document, so size does not slow them.

const PAGE_SIZES = [25, 100, 1000];
const collator = new Intl.Collator("en", { numeric: true });
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

// A column has a `label` and a `value`, and may have a `unit`, a `kind` (CSS classes), its own `cell`, and `more` to search.
function dataTable(name, items, columns, filters, ...extraTools) {
  let sorted = items;
  let matching = items;
  let page = 0;
  const choices = (labels) => labels.map((label) => el("option", {}, label));
  const search = el("input", { type: "search", placeholder: `Search ${name}`, "aria-label": `Search ${name}`, oninput: select });
  const offered = Object.entries(filters).filter(([, test]) => items.some(test));
  const filter = el("select", { "aria-label": "Show", onchange: select }, choices(["All", ...offered.map(([label]) => label)]));
  const size = el("select", { "aria-label": "Rows a page", onchange: select }, choices(PAGE_SIZES.map((n) => `${n} a page`)));
  const previous = el("button", { onclick: () => turn(-1) }, "Previous");
  const next = el("button", { onclick: () => turn(1) }, "Next");
  const count = el("output", {});
  const heads = columns.map((column) =>
    el("th", { class: column.kind, scope: "col" }, el("button", { onclick: () => sortBy(column) }, column.label), small(column.unit)),
  );
  const body = el("tbody", {});
  const tools = el("div", { class: "tools" }, search, offered.length && filter, count, extraTools);

  function searched(item) {
    return (item.searched ??= folded(columns.map((c) => `${shown(c.value(item))} ${c.more?.(item) ?? ""}`).join(" ")));
  }

  function select() {
    const words = folded(search.value).split(/\s+/).filter(Boolean);
    const passes = filters[filter.value] ?? (() => true);
    matching = sorted.filter((item) => passes(item) && words.every((word) => searched(item).includes(word)));
    page = 0;
    draw();
  }

  function sortBy(column) {
    const head = heads[columns.indexOf(column)];
    const descending = head.getAttribute("aria-sort") === "ascending";
    for (const other of heads) other.removeAttribute("aria-sort");
    head.setAttribute("aria-sort", descending ? "descending" : "ascending");
    sorted = sortedBy(items, column.value, descending ? -1 : 1);
    select();
  }

  function turn(step) {
    page += step;
    draw();
    tools.scrollIntoView({ block: "nearest" });
  }

  function draw() {
    const perPage = PAGE_SIZES[size.selectedIndex];
    const first = page * perPage;
    const visible = matching.slice(first, first + perPage);
    body.replaceChildren(...visible.map((item) => el("tr", {}, columns.map((column) => tableCell(column, item)))));
    const among = matching.length < items.length ? ` that match, among ${whole(items.length)}` : "";
    count.value = visible.length
      ? `${whole(first + 1)}–${whole(first + visible.length)} of ${whole(matching.length)}${among}`
      : "Nothing matches";
    previous.disabled = !page;
    next.disabled = first + perPage >= matching.length;
  }

  draw();
  const table = el("div", { class: "scroll" }, el("table", {}, el("thead", {}, el("tr", {}, heads)), body));
  return [tools, table, items.length > PAGE_SIZES[0] && el("div", { class: "pager" }, size, previous, next)];
}

function tableCell(column, item) {
  const label = column.unit ? `${column.label} (${column.unit})` : column.label;
  const content = column.cell ? column.cell(item) : shown(column.value(item));
  return el("td", { class: column.kind, "data-label": label }, el("div", {}, content));
}

// Numbers come before text, and empty cells last, in either direction.
function sortedBy(items, value, direction) {
  const keyed = items.map((item) => {
    const key = value(item);
    return typeof key === "number" ? { item, key, rank: 0 } : { item, key: shown(key), rank: shown(key) ? 1 : 2 };
  });
  keyed.sort((a, b) => a.rank - b.rank || direction * (a.rank ? collator.compare(a.key, b.key) : a.key - b.key));
  return keyed.map(({ item }) => item);
}

// Where a value stands in the quote: as a whole word if it does, and never as part of a longer number.
function spansOf(quote, value) {
  const lower = quote.toLowerCase();
  const [text, needle] = quote.includes(value) || lower.length !== quote.length ? [quote, value] : [lower, value.toLowerCase()];
  const spans = [];
  for (let start = text.indexOf(needle); needle && start >= 0; start = text.indexOf(needle, start + needle.length)) {
    const end = start + needle.length;
    const [before, after] = [text.slice(Math.max(start - 2, 0), start), text.slice(end, end + 2)];
    const inNumber = (/^\d/.test(needle) && /\d[.,·]?$/.test(before)) || (/\d$/.test(needle) && /^[.,·]?\d/.test(after));
    if (!inNumber) spans.push({ start, end, inWord: /\p{L}$/u.test(before) || /^\p{L}/u.test(after) });
  }
  return spans.some((span) => !span.inWord) ? spans.filter((span) => !span.inWord) : spans;
}

function highlighted({ quote, printed, values }) {
  const sought = printed.length ? printed : values.filter((value) => typeof value !== "boolean").map(shown);
  const spans = sought.flatMap((value) => spansOf(quote, value)).sort((a, b) => a.start - b.start || b.end - a.end);
  const parts = [];
  let done = 0;
  for (const { start, end } of spans) {
    if (end <= done) continue;
    parts.push(quote.slice(done, start), el("mark", {}, quote.slice(Math.max(start, done), end)));
    done = end;
  }
  return [...parts, quote.slice(done)];
}

const link = (href, text) => el("a", { href, target: "_blank", rel: "noopener noreferrer" }, text);
const flagTags = (flags) => flags.map((flag) => el("span", { class: "tag flag" }, flag));

// A report that was set aside lies two folders below the one that its links lead from.
const isSetAside = /\/previous\/\d{4}-[\d_-]+\/[^/]+$/.test(location.pathname);

function pdfLink({ pdf }, text, page) {
  if (!pdf) return text;
  const up = isSetAside && !pdf.startsWith("file:") ? "../../" : "";
  return link(`${up}${pdf}${page ? `#page=${page}` : ""}`, text);
}

function doiLink(doi) {
  return doi && el("small", {}, link(`https://doi.org/${doi.split("/").map(encodeURIComponent).join("/")}`, doi));
}

function rowColumns(rows) {
  const isNumeric = ({ index, type }) =>
    type ? type === "number" || type === "integer" : rows.some((row) => typeof row.values[index] === "number");
  return [
    {
      label: "Paper",
      kind: "paper",
      value: (row) => row.paper.id,
      more: (row) => `${row.paper.title} ${row.paper.doi}`,
      cell: ({ paper }) => [paper.id, el("small", { title: paper.title }, paper.title)],
    },
    ...fields.map((field) => ({
      label: field.name,
      unit: field.unit,
      kind: isNumeric(field) ? "value number" : "value",
      value: (row) => row.values[field.index],
    })),
    {
      label: "Quote",
      kind: "prose quote",
      value: (row) => row.quote,
      more: (row) => row.flags.join(" "),
      cell: (row) => [highlighted(row), flagTags(row.flags)],
    },
    {
      label: "Page",
      value: (row) => row.page,
      more: (row) => row.section,
      cell: (row) => [pdfLink(row.paper, row.page ? `p.\u00a0${row.page}` : row.paper.pdf && "PDF", row.page), small(row.section)],
    },
  ];
}

function entityTable() {
  if (!entities.length) return empty("No rows were extracted.");
  return dataTable("entities", entities, rowColumns(entities), { Flagged: (row) => row.flags.length });
}

function unverifiedTable() {
  if (!unverified.length) return empty("No row failed a check.");
  const [paper, ...others] = rowColumns(unverified);
  const problem = { label: "Problem", kind: "problem", value: (row) => row.problem };
  return dataTable("unverified rows", unverified, [paper, problem, ...others], {});
}

function verdictBasis(paper) {
  if (paper.decided) return "by decision";
  return { title: "on the title", abstract: "on the abstract", full_text: "full text read" }[paper.read] ?? "";
}

function verdictTable() {
  const columns = [
    {
      label: "Paper",
      kind: "prose",
      value: (paper) => paper.title || paper.id,
      more: (paper) => `${paper.id} ${paper.doi} ${paper.year ?? ""}`,
      cell: (paper) => [paper.title, el("small", {}, pdfLink(paper, paper.id), paper.year && ` · ${paper.year}`), doiLink(paper.doi)],
    },
    {
      label: "Status",
      kind: "short",
      value: (paper) => paper.status,
      cell: (paper) => [el("span", { class: `tag ${paper.status}` }, paper.status), small(verdictBasis(paper))],
    },
    {
      label: "Reason",
      kind: "prose quote",
      value: (paper) => paper.reason,
      more: (paper) => paper.flags.join(" "),
      cell: (paper) => [paper.reason, flagTags(paper.flags)],
    },
    { label: "Rows", kind: "number", value: (paper) => (paper.status === "included" ? paper.entities : null) },
    { label: "Your decision", kind: "screen-only", value: (paper) => decisionOn(paper)?.decision, cell: decisionControl },
  ];
  const statuses = ["Included", "Excluded", "Pending", "Unreadable", "Duplicate"];
  const filters = {
    ...Object.fromEntries(statuses.map((label) => [label, (paper) => paper.status === label.toLowerCase()])),
    "Included, without full text": (paper) => paper.status === "included" && !paper.hasFullText,
    "Included, without rows": (paper) => paper.status === "included" && !paper.entities,
    Flagged: (paper) => paper.flags.length,
    Decided: (paper) => paper.decided || decisionOn(paper)?.decision,
  };
  return dataTable("papers", papers, columns, filters, downloadButton());
}
