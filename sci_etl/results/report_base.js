// The results, and the few helpers that every part of the page uses.
"use strict";

const blocks = (kind) =>
  [...document.querySelectorAll(`template.${kind}`)].map((node) => JSON.parse(node.content.textContent));
const [run] = blocks("run");
const fields = run.columns.map(([key, name], index) => ({ name, index, ...run.fields?.[key] }));
const entities = [];
const unverified = [];
const papers = blocks("papers").flat().map(readPaper);

function readPaper(data) {
  const [id, status, reason, title, doi, year, excludedAt, read, hasFullText, duplicateOf, decided, flags, pdf] = data;
  const paper = { id, status, reason, title, doi, year, excludedAt, read, hasFullText, duplicateOf, decided, flags, pdf };
  const [rows, failed] = data.slice(-2);
  paper.entities = rows.length;
  for (const row of rows) entities.push(readRow(row, paper));
  for (const row of failed) unverified.push(readRow(row, paper));
  return paper;
}

function readRow([values, quote, page, section, flags, printed, problem], paper) {
  return { paper, values, quote, page, section, flags, printed, problem };
}

// Strings among the children become text nodes, so nothing from a paper is ever parsed as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const el = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const put = (id, ...children) => fill(document.getElementById(id), {}, children);
const small = (text) => text && el("small", {}, text);
const empty = (text) => el("p", { class: "empty" }, text);

const whole = (number) => (number ?? 0).toLocaleString("en");
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const shown = (value) => (value == null ? "" : typeof value === "object" ? JSON.stringify(value) : String(value));
const tally = (test) => papers.reduce((sum, paper) => sum + Boolean(test(paper)), 0);

function day(iso) {
  const date = new Date(`${iso.slice(0, 10)}T00:00Z`);
  return date.toLocaleDateString("en-GB", { day: "numeric", month: "long", year: "numeric", timeZone: "UTC" });
}
