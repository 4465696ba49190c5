// The page for two revisions: its lists, which the address mirrors, and its rows.
"use strict";

// A command names its series up to this many. Beyond that, it takes all that can differ.
const MOST_SELECTORS = 20;
// The bars reach from a quarter to four times.
const WIDEST_BAR = Math.log(4);
const ends = $("#ends");
let commits, allSeries, shown;

async function start() {
  [commits, allSeries] = await Promise.all([loadCommits(), load("data/series.js")]);
  if (commits.length < 2) return showTrouble("This history has results of fewer than two revisions.");
  const kinds = Map.groupBy(commits.toReversed(), (commit) => (commit.release ? "Releases" : "Commits"));
  for (const list of [ends.base, ends.head]) {
    for (const label of ["Releases", "Commits"].filter((each) => kinds.has(each))) {
      const options = kinds.get(label).map((c) => new Option(`${c.label}, ${c.date} ${c.subject.slice(0, 50)}`, c.hash));
      list.append(element("optgroup", { label }, ...options));
    }
  }
  ends.addEventListener("change", () => choose(ends.base.value, ends.head.value));
  ends.swap.addEventListener("click", () => choose(ends.head.value, ends.base.value));
  ends.copy.addEventListener("click", copy);
  addEventListener("hashchange", refresh);
  addEventListener("filtered", describeView);
  await refresh();
}

function choose(base, head, options) {
  const name = (hash) => commits.named(hash)?.release ?? hash;
  view.write({ base: name(base), head: name(head) }, options);
  return refresh();
}

async function refresh() {
  const names = ["base", "head"].map((end) => view.read().get(end));
  if (names.includes(null)) {
    // The newest against the release before it. The address names both, so that a link lasts.
    const head = commits.named(names[1]) ?? commits.at(-1);
    const base = commits.findLast((each) => each.release && each.place < head.place) ?? commits[0];
    return choose(names[0] ?? base.hash, names[1] ?? head.hash, { isStep: false });
  }
  const sides = names.map(commits.named);
  if (sides[0] === shown?.sides[0] && sides[1] === shown?.sides[1]) return;
  const own = (shown = { sides, rows: [] });
  for (const part of ["#verdicts", "#tally"]) $(part).replaceChildren();
  [ends.base.value, ends.head.value] = sides.map((side) => side?.hash ?? "");
  describeView();
  if (sides.includes(undefined)) return showTrouble(`${names[sides.indexOf(undefined)]} has no results in this history.`);
  if (sides[0] === sides[1]) return showTrouble("The base and the head are the same revision.");
  try {
    const loaded = await Promise.all(sides.map(async (side) => ({ ...side, ...(await load(`data/values/${side.hash}.js`)) })));
    if (shown === own) show(verdicts(allSeries, ...loaded));
  } catch (error) {
    if (shown === own) showTrouble(error.message);
  }
}

function show(rows) {
  const [base, head] = shown.sides;
  shown.rows = rows;
  shown.remark =
    base.era && head.era && base.era !== head.era
      ? `The dependencies differ too: ${base.label} is of the era ${base.era}, and ${head.label} of ${head.era}. A change may be theirs.`
      : "";
  showTrouble(shown.remark);
  document.title = `${head.label} against ${base.label}`;
  const link = (commit) => element("a", { href: commit.page }, commit.label);
  const badges = tally(rows).flatMap(({ kind, text }) => [" ", element("span", { className: `badge ${kind}` }, text)]);
  $("#tally").replaceChildren(link(head), " against ", link(base), ...badges);
  const groups = [...Map.groupBy(rows, (row) => row.kind)];
  $("#verdicts").replaceChildren(...groups.map(([kind, own], i) => section(kind, own, !i || !KINDS[kind].isQuiet)));
  applyFilters();
}

function section(kind, rows, open) {
  const { title, about } = KINDS[kind];
  const made = element(
    "details",
    { id: kind, open },
    element("summary", {}, element("h2", {}, title)),
    ...(about ? [element("p", { className: "quiet" }, about)] : []),
    element("ul", { className: `rows compared card ${kind}` }, ...rows.map(rowElement)),
  );
  made.dataset.group = "";
  return made;
}

function rowElement(row) {
  const { series, kind, ratio, interval, reason } = row;
  const span = (className, ...children) => element("span", { className }, ...children);
  const [size, ...rest] = ratio ? change(ratio, interval).split(" ") : [];
  const cells = ratio
    ? [span("size", element("b", {}, size), " ", span("quiet", rest.join(" "))), bar(row), span("quiet size", amounts(row).join(" → "))]
    : [span("reason quiet", reason ?? "=")];
  row.element = element("li", { className: kind }, span("name", element("a", { href: series.chart }, series.name)), ...cells);
  Object.assign(row.element.dataset, { row: "", backend: series.backend, words: series.workload });
  return row.element;
}

function bar({ ratio, interval }) {
  const place = (value) => 50 + 50 * Math.max(-1, Math.min(1, Math.log(value) / WIDEST_BAR));
  const [low, high] = (interval ?? [ratio, ratio]).map(place);
  const parts = [
    element("span", { className: "tail", style: `left: ${low}%; right: ${100 - high}%` }),
    element("span", { className: "dot", style: `left: ${place(ratio)}%` }),
  ];
  return element("span", { className: "track", ariaHidden: "true" }, ...parts);
}

// The Markdown and the command are of the rows that the filters leave.
function describeView({ detail: isFiltering } = {}) {
  const hasRows = Boolean(shown?.rows.length);
  ends.copy.disabled = $("#markdown").hidden = $("#command").hidden = !hasRows;
  ends.copied.value = "";
  if (!hasRows) return;
  const rows = shown.rows.filter((row) => !row.element.hidden);
  if (isFiltering) for (const group of document.querySelectorAll("#verdicts details")) group.open = true;
  const partial = isFiltering && `These are ${rows.length} of ${shown.rows.length} series.`;
  $("#markdown textarea").value = asMarkdown(...shown.sides, rows, [partial, shown.remark]);
  const selectors = rows.length <= MOST_SELECTORS ? rows.map((row) => row.series.selector) : [];
  $("#command pre").textContent = commits.commandFor(...shown.sides, selectors);
}

async function copy() {
  try {
    await navigator.clipboard.writeText($("#markdown textarea").value);
    ends.copied.value = "Copied";
  } catch {
    // Only a page that is served securely may write to the clipboard.
    $("#markdown").open = true;
    $("#markdown textarea").focus();
    $("#markdown textarea").select();
  }
}

start().catch((error) => showTrouble(error.message));
