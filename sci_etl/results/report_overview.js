// The PRISMA flow, the methods paragraph and the prompts; then the page is put together.

const withStatus = (status) => tally((paper) => paper.status === status);
const totals = {
  duplicates: withStatus("duplicate"),
  unreadable: withStatus("unreadable"),
  pending: withStatus("pending"),
  included: withStatus("included"),
  excluded: tally((paper) => paper.status === "excluded" && paper.excludedAt !== "eligibility"),
  excludedByDecision: tally((paper) => paper.status === "excluded" && paper.decided),
  excludedAtFullText: tally((paper) => paper.status === "excluded" && paper.excludedAt === "eligibility"),
  notRetrieved: tally((paper) => paper.status === "included" && !paper.hasFullText),
  decided: tally((paper) => paper.decided && paper.status !== "duplicate"),
};
totals.screened = papers.length - totals.duplicates - totals.unreadable;
totals.sought = totals.included + totals.excludedAtFullText;

function prismaFlow() {
  const line = (label, count, note) => [el("div", {}, el("span", {}, label), el("b", {}, whole(count))), small(note)];
  const ifAny = (label, count) => count && line(label, count);
  const step = (main, ...sides) => {
    const trunk = el("div", { class: "trunk" }, el("div", { class: "box" }, main), sides.length && el("div", { class: "down" }));
    return el("div", { class: "step" }, trunk, sides.length && [el("div", { class: "across" }), el("div", { class: "box side" }, sides)]);
  };
  const { notRetrieved, excludedByDecision, included } = totals;
  return [
    step(line("Records found", papers.length), line("Duplicates removed", totals.duplicates), ifAny("Unreadable", totals.unreadable)),
    step(
      line("Records screened", totals.screened),
      line("Records excluded", totals.excluded, excludedByDecision && `${whole(excludedByDecision)} by a person's decision`),
      ifAny("Pending", totals.pending),
    ),
    step(line("Full texts sought", totals.sought), line("Not retrieved", notRetrieved, notRetrieved && "Still counted as included")),
    step(
      line("Full texts retrieved", totals.sought - notRetrieved),
      line("Excluded at full text", totals.excludedAtFullText, !run.stages?.eligibility && "No full-text screen was run"),
    ),
    step(line("Included", included, notRetrieved && `${whole(included - notRetrieved)} with full text, ${whole(notRetrieved)} without`)),
  ];
}

function modelOf({ model, temperature, votes, threshold }) {
  const details = [
    temperature != null && `temperature ${temperature}`,
    threshold != null && `excluding only where its probability of yes was under ${threshold}`,
    votes > 1 && `${votes} votes, of which one yes sufficed`,
  ];
  return `${model ?? run.model}${details.some(Boolean) ? ` (${details.filter(Boolean).join("; ")})` : ""}`;
}

function methods() {
  const { relevance, eligibility, extraction } = run.stages ?? {};
  const [first, last] = run.answered ? [day(run.answered.first), day(run.answered.last)] : [];
  const removed = `${counted(totals.duplicates, "duplicate")}${totals.unreadable ? ` and ${counted(totals.unreadable, "unreadable record")}` : ""}`;
  return [
    `We processed ${counted(papers.length, "record")} with sci-etl${run.version ? ` ${run.version}` : ""}, and removed ${removed}.`,
    `Titles and abstracts were screened by the language model ${modelOf(relevance ?? {})}.`,
    eligibility && `The full texts of those that passed, where available, were screened by ${modelOf(eligibility)}.`,
    totals.decided && `A person's decision settled ${counted(totals.decided, "record")}.`,
    `Of ${whole(totals.screened)} screened, ${whole(totals.included)} ${totals.included === 1 ? "was" : "were"} included` +
      `${totals.pending ? `, with ${whole(totals.pending)} still pending` : ""}.`,
    extraction &&
      `Data were extracted by ${modelOf(extraction)}, and each row was checked by program against the paper's text: ` +
        `${whole(entities.length)} passed and ${whole(unverified.length)} did not.`,
    first && `The answers were obtained ${first === last ? `on ${first}` : `between ${first} and ${last}`}.`,
    "The prompts are given in full below.",
  ].filter(Boolean).join(" ");
}

function tiles() {
  const figures = [[papers.length, "records"], [totals.included, "included"], [entities.length, "verified rows"], [unverified.length, "unverified rows"]];
  return el("div", { class: "tiles" }, figures.map(([count, label]) => el("div", {}, el("b", {}, whole(count)), small(label))));
}

function notices() {
  const messages = [
    run.partial && "These results are partial: the run was limited, screened only, or was stopped early.",
    totals.pending && `${counted(totals.pending, "paper")} still pending. Run sci-etl again to finish.`,
  ].filter(Boolean);
  return messages.length && el("p", { class: "notice" }, messages.join(" "));
}

function prompts() {
  const stages = Object.entries(run.stages ?? {}).filter(([, stage]) => stage.prompt);
  if (!stages.length) return empty("No prompts were recorded.");
  return stages.map(([name, { prompt }]) => el("details", { open: "" }, el("summary", {}, `${name}.md`), el("pre", {}, prompt)));
}

put("byline", [run.finished_at && day(run.finished_at), run.model, `sci-etl ${run.version ?? ""}`].filter(Boolean).join(" · "));
put("notices", notices());
put("flow", prismaFlow());
put("methods", tiles(), el("h3", {}, "Methods"), el("p", {}, methods()));
put("entities", entityTable());
put("plots", fieldPlots());
put("verdicts", verdictTable());
put("unverified", unverifiedTable());
put("cost", costPlots());
put("prompts", prompts());
put("changes", el("span", { role: "status" }), downloadButton());
showChanges();
