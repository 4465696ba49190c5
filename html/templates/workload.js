// The workload page: its controls, which the address mirrors, and what a click on the chart does.
"use strict";

const VIEWS = {
  steady: {
    caption:
      "From paired processes, so unchanged code is a flat line. A bar is the 95% interval of a " +
      "point against the one that it is tied to. Pieces that are not joined were not paired.",
    lack: "It has no steady times, since no two of its revisions have been paired. pytensor-bench run pairs them.",
  },
  raw: {
    caption: "As asv measured it. This moves with the machine's load, so a step here confirms nothing.",
    lack: "Only its instructions have been counted.",
  },
  instructions: {
    caption: "Counted by callgrind. Counts have no noise, and miss what caches and vectors do.",
    lack: "Its instructions have not been counted in this history.",
  },
  gap: {
    caption: "The steady time over that of the fastest direct implementation.",
    lack: "It has no steady time beside direct code yet. pytensor-bench run on two revisions gives it one.",
  },
};
const controls = $("#controls");
const chart = $("#chart");
let commits, files, workload;

async function start() {
  [commits, files] = await Promise.all([loadCommits(), load("data/workloads.js").then((each) => new Map(each))]);
  for (const [label, names] of Map.groupBy(files.keys(), (name) => name.split(".")[0])) {
    controls.w.append(element("optgroup", { label }, ...names.map((name) => new Option(name))));
  }
  for (const end of [controls.from, controls.to]) end.append(...commits.map((commit) => new Option(commit.label)));
  controls.addEventListener("change", ({ target }) => {
    const own = { [target.name]: target.type === "checkbox" && !target.checked ? "" : target.value };
    // Another workload may lack the view, and has other lines.
    view.write(target.name === "w" ? { ...own, show: "", hide: "" } : own);
    refresh();
  });
  controls.whole.addEventListener("click", () => zoom(-1, commits.length));
  redrawOnChange(refresh);
  refresh();
}

const wantedName = () => view.read().get("w") ?? [...files.keys()][0];

async function refresh() {
  const name = wantedName();
  if (name !== workload?.name) {
    workload = null;
    $("#figure").hidden = true;
    for (const part of ["#about", "#lists"]) $(part).replaceChildren();
    document.title = $("#name").textContent = controls.w.value = name ?? "Workloads";
    if (!files.has(name)) return showTrouble("This history has no such workload.");
    const data = await load(files.get(name)).catch((error) => ({ error }));
    if (name !== wantedName()) return;
    if (data.error) return showTrouble(data.error.message);
    workload = { name, ...data };
    $("#about").textContent = data.about;
    $("#lists").innerHTML = data.lists;
  }
  draw();
}

function settings() {
  const given = view.read();
  const available = Object.keys(VIEWS).filter((show) => linesFor(workload, show).length);
  const placeOf = (name, otherwise) => commits.named(given.get(name))?.place ?? otherwise;
  return {
    available,
    show: Object.hasOwn(VIEWS, given.get("show")) ? given.get("show") : available[0],
    hidden: hiddenLines(),
    range: [placeOf("from", 0), placeOf("to", commits.length - 1)].sort((a, b) => a - b),
    isLinear: given.has("linear"),
  };
}

function draw() {
  const current = settings();
  const { show, available } = current;
  // A view that is only empty so far stays on offer, and says how to fill it.
  const offered = [show, ...available, ...(available.includes("raw") ? ["steady"] : []), ...(workload.hasDirect ? ["gap"] : [])];
  for (const radio of controls.show) {
    radio.parentElement.hidden = !offered.includes(radio.value);
    radio.checked = radio.value === show;
  }
  [controls.from.selectedIndex, controls.to.selectedIndex] = current.range;
  controls.whole.hidden = current.range[1] - current.range[0] === commits.length - 1;
  controls.linear.checked = current.isLinear;
  const lack = show === "gap" && !workload.hasDirect ? "It has no direct implementation." : VIEWS[show].lack;
  showTrouble(available.includes(show) ? "" : lack);
  $("#picked").hidden = true;
  $("#figure").hidden = !available.includes(show);
  if ($("#figure").hidden) return;
  const hint = IS_TOUCH ? "Tap a point for its commit." : "Click a point for its commit, and drag to zoom.";
  $("#caption").textContent = `${VIEWS[show].caption} A triangle is a confirmed step. ${hint}`;
  const names = [...linesFor(workload, show).map((line) => line.implementation), ...Object.keys(show === "steady" ? workload.direct : {})];
  drawLegend(names.map((name) => ({ name, ...workload.styles[name] })), draw);
  showCommand(current);
  plot(chart, ...figure(workload, commits, current, chart.clientWidth), {
    plotly_click: follow,
    plotly_relayout: (moved) => "xaxis.range[0]" in moved && zoom(moved["xaxis.range[0]"], moved["xaxis.range[1]"]),
  });
}

function showCommand({ show, hidden, range }) {
  const lines = linesFor(workload, show).filter((line) => line.selector && !hidden.has(line.implementation));
  const places = lines.flatMap((line) => line.places).filter((place) => place >= range[0] && place <= range[1]);
  const ends = [Math.min(...places), Math.max(...places)];
  $("#command").hidden = !(ends[0] < ends[1]);
  if ($("#command").hidden) return;
  $("#command pre").textContent = commits.commandFor(commits[ends[0]], commits[ends[1]], lines.map((line) => line.selector));
}

// A finger has no other way to see a point's tooltip, so a tap only offers the link.
function follow({ points: [{ customdata: href }] }) {
  if (!IS_TOUCH) return location.assign(href);
  $("#picked").replaceChildren(element("a", { href }, "Open this point’s commit"));
  $("#picked").hidden = false;
}

function zoom(from, to) {
  view.write({ from: commits[Math.round(from)]?.label, to: commits[Math.round(to)]?.label });
  draw();
}

start().catch((error) => showTrouble(error.message));
