// The workload page: its controls, which the address mirrors, and the lists under the chart.
"use strict";

const CAPTIONS = {
  steady:
    "From paired processes, so unchanged code is a flat line. A bar is the 95% interval of a " +
    "point against the one that it is tied to. Pieces that are not joined were not paired.",
  raw: "As asv measured it. This moves with the machine's load, so a step here confirms nothing.",
  instructions: "Counted by callgrind. Counts have no noise, and miss what caches and vectors do.",
  gap: "The steady time over that of the fastest direct implementation.",
};
const controls = document.querySelector("#controls");
const chart = document.querySelector("#chart");
let commits, files, workload;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// data/index.js calls this.
function startCharts(index) {
  ({ commits, files } = index);
  controls.w.append(...Object.keys(files).map((name) => new Option(name)));
  for (const end of [controls.from, controls.to]) {
    end.append(...commits.map((commit) => new Option(commit.label)));
  }
  controls.addEventListener("change", ({ target }) => {
    view.write({ [target.name]: target.type === "checkbox" && !target.checked ? "" : target.value });
    refresh();
  });
  for (const event of ["hashchange", "themechange"]) addEventListener(event, refresh);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", refresh);
  refresh();
}

function wantedName() {
  return view.read().get("w") ?? workload?.name ?? Object.keys(files)[0];
}

function refresh() {
  const name = wantedName();
  if (name === workload?.name) draw();
  else if (Object.hasOwn(files, name)) document.body.append(element("script", { src: files[name] }));
  else document.querySelector("#about").textContent = "This history has no such workload.";
}

// Each workload's script calls this.
function showWorkload(data) {
  if (data.name !== wantedName()) return;
  workload = data;
  document.title = document.querySelector("#name").textContent = controls.w.value = data.name;
  document.querySelector("#about").textContent = data.about;
  listChangesAndFailures();
  draw();
}

function settings() {
  const given = view.read();
  const available = Object.keys(CAPTIONS).filter((show) => linesFor(workload, show).length);
  const placeOf = (name, otherwise) => {
    const place = commits.findIndex((commit) => commit.label === given.get(name));
    return place < 0 ? otherwise : place;
  };
  return {
    available,
    show: available.includes(given.get("show")) ? given.get("show") : available[0],
    hidden: new Set(given.get("hide")?.split(",")),
    range: [placeOf("from", 0), placeOf("to", commits.length - 1)].sort((a, b) => a - b),
    isLinear: given.has("linear"),
  };
}

async function draw() {
  const current = settings();
  for (const radio of controls.show) {
    radio.disabled = !current.available.includes(radio.value);
    radio.checked = radio.value === current.show;
  }
  [controls.from.selectedIndex, controls.to.selectedIndex] = current.range;
  controls.linear.checked = current.isLinear;
  document.querySelector("#caption").textContent =
    `${CAPTIONS[current.show]} Drag to zoom, and double-click to zoom out.`;
  drawLegend(current);
  const isFirst = !chart.on;
  await Plotly.react(chart, figure(workload, commits, current, chart.clientWidth));
  if (isFirst) {
    chart.on("plotly_relayout", (moved) => {
      if ("xaxis.range[0]" in moved) zoom(moved["xaxis.range[0]"], moved["xaxis.range[1]"]);
    });
    chart.on("plotly_doubleclick", () => zoom(-1, commits.length));
  }
}

function zoom(from, to) {
  view.write({ from: commits[Math.round(from)]?.label, to: commits[Math.round(to)]?.label });
  draw();
}

function drawLegend({ show, hidden }) {
  const legend = document.querySelector("#legend");
  const lines = linesFor(workload, show).map((line) => line.implementation);
  const names = [...lines, ...Object.keys(show === "steady" ? workload.direct : {})];
  // Rebuilding it would take the keyboard's focus away.
  if (legend.dataset.names !== String(names)) {
    legend.dataset.names = names;
    legend.replaceChildren(...names.map(legendEntry));
  }
  for (const box of legend.querySelectorAll("input")) box.checked = !hidden.has(box.value);
}

function legendEntry(name) {
  const onchange = () => {
    const unchecked = document.querySelectorAll("#legend input:not(:checked)");
    view.write({ hide: [...unchecked].map((box) => box.value).join(",") });
    draw();
  };
  const box = element("input", { type: "checkbox", value: name, onchange });
  const label = element("label", {}, box, ` ${name.replaceAll("_", " ")}`);
  label.style.setProperty("--tint", `var(${workload.styles[name].tint})`);
  label.style.setProperty("--stroke", workload.styles[name].isDotted ? "dotted" : "solid");
  return label;
}

function listChangesAndFailures() {
  const link = (place) =>
    element("a", { href: `revisions.html#${commits[place].hash}` }, commits[place].label);
  const row = (kind, line, text, from, to) =>
    element(
      "li",
      {},
      element("span", { className: `badge ${kind}` }, kind),
      element("span", { className: "name" }, line.name),
      element("span", { className: "size" }, text),
      element("span", { className: "quiet" }, link(from), ...(from === to ? [] : [" to ", link(to)])),
    );
  const changes = workload.lines.flatMap((line) => line.changes.map((each) => ({ line, ...each })));
  changes.sort((a, b) => b.place - a.place);
  const failures = workload.lines.flatMap((line) => stretches(line).map((each) => ({ line, ...each })));
  fill("#changes", changes.map((each) => row(each.kind, each.line, each.size, each.from, each.place)));
  fill("#failures", failures.map((each) => row(each.status, each.line, each.reason, each.place, each.last)));
  const links = workload.lines.map((line) => element("a", { href: line.asv }, line.name.split("(")[0].split(".").at(-1)));
  document.querySelector("#asv").replaceChildren("In asv's pages:", ...links.flatMap((each) => [" ", each]));
}

// Failures in a row with one reason are listed once.
function stretches(line) {
  const found = [];
  for (const failure of line.failures) {
    const open = found.at(-1);
    const follows = open && line.places[line.places.indexOf(open.last) + 1] === failure.place;
    if (follows && open.reason === failure.reason) open.last = failure.place;
    else found.push({ ...failure, last: failure.place });
  }
  return found;
}

function fill(section, rows) {
  document.querySelector(section).hidden = !rows.length;
  document.querySelector(`${section} ul`).replaceChildren(...rows);
}
