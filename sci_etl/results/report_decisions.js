// The reader's own verdicts: kept in the browser until they are downloaded as decisions.csv.

const COLUMNS = ["paper", "decision", "note", "doi", "title"];
const STORE = `sci-etl:${location.pathname}`;
const papersById = new Map(papers.map((paper) => [paper.id, paper]));
const keptPaper = (paper) => papersById.get(paper.duplicateOf) ?? paper;

// Ids shift when an export is refreshed, so an id alone does not tie a line to a paper.
function paperOf(line) {
  const paper = papersById.get(line.paper);
  const agrees = (column) => !line[column] || !paper[column] || line[column] === paper[column];
  return paper && agrees("doi") && agrees("title") ? keptPaper(paper) : undefined;
}

const existing = new Map((run.decisions ?? []).map((line) => [paperOf(line), line]));
const changes = new Map(restoreChanges().map((line) => [paperOf(line), line]));
const decisionOn = (paper) => changes.get(keptPaper(paper)) ?? existing.get(keptPaper(paper));

function restoreChanges() {
  try {
    const saved = JSON.parse(localStorage.getItem(STORE));
    // Once downloaded and followed by a run, a decision lives in decisions.csv alone.
    return saved.lines.filter((line) => paperOf(line) && (saved.run === run.finished_at || !line.downloaded));
  } catch {
    return [];
  }
}

function storeChanges() {
  try {
    localStorage.setItem(STORE, JSON.stringify({ run: run.finished_at, lines: [...changes.values()] }));
  } catch {
    window.onbeforeunload = (event) => [...changes.values()].some((line) => !line.downloaded) && event.preventDefault();
  }
  showChanges();
}

function decide(version, decision, note) {
  const paper = keptPaper(version);
  const before = existing.get(paper);
  const wasDownloaded = changes.get(paper)?.downloaded;
  if (!wasDownloaded && decision === (before?.decision ?? "") && (!decision || note === before.note)) changes.delete(paper);
  else changes.set(paper, { ...before, paper: paper.id, decision, note, doi: paper.doi, title: paper.title });
  storeChanges();
}

function showChanges() {
  const waiting = [...changes.values()].filter((line) => !line.downloaded).length;
  const message = waiting
    ? `${counted(waiting, "change")} to download.`
    : "Put decisions.csv in the project folder, under that name, and run sci-etl again.";
  const bar = document.getElementById("changes");
  bar.hidden = !changes.size;
  bar.firstChild.textContent = message;
}

function csvCell(text) {
  const inert = /^([\t\r\n]|\s*[=+\-@＝＋－＠])/.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function downloadDecisions() {
  const untouched = (run.decisions ?? []).filter((line) => !changes.has(paperOf(line)));
  const lines = [...untouched, ...changes.values()].filter((line) => line.decision);
  const columns = [...new Set([...COLUMNS, ...Object.keys(run.decisions?.[0] ?? {})])];
  const cell = (line, column) => line[column] || (["doi", "title"].includes(column) && paperOf(line)?.[column]) || "";
  const rows = [columns, ...lines.map((line) => columns.map((column) => cell(line, column)))];
  const file = new Blob(["\ufeff", ...rows.map((row) => `${row.map(csvCell).join(",")}\r\n`)], { type: "text/csv" });
  el("a", { href: URL.createObjectURL(file), download: "decisions.csv" }).click();
  for (const line of changes.values()) line.downloaded = true;
  storeChanges();
}

const downloadButton = () => el("button", { class: "primary", onclick: downloadDecisions }, "Download decisions.csv");

function decisionControl(paper) {
  if (paper.status === "duplicate") return small("As the paper kept");
  const current = () => decisionOn(paper)?.decision ?? "";
  const note = el("input", { placeholder: "Note", "aria-label": "Note", oninput: () => decide(paper, current(), note.value) });
  note.value = decisionOn(paper)?.note ?? "";
  const buttons = ["Include", "Exclude"].map((label) => el("button", { value: label.toLowerCase(), onclick: choose }, label));

  function choose({ target }) {
    decide(paper, current() === target.value ? "" : target.value, note.value);
    refresh();
  }

  function refresh() {
    for (const button of buttons) button.setAttribute("aria-pressed", button.value === current());
    note.hidden = !current();
  }

  refresh();
  return el("div", { class: "choice" }, buttons, note);
}
