// What the trend and the workloads' charts share: axes, marks, a legend, and drawing.
"use strict";

const IS_TOUCH = matchMedia("(pointer: coarse)").matches;
// The room that a label on the axis and a release's label need, in pixels.
const TICK_ROOM = 95;
const RELEASE_ROOM = 48;

// Plotly reads some HTML in its labels.
const asText = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
const asLines = (...lines) => lines.filter(Boolean).map(asText).join("<br>");

// Plotly needs a colour itself, and not a variable that holds one for each theme.
function colour(variable) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(${variable})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

// The newest first, and then each that leaves enough room to the last one taken.
function spaced(commits, range, width, room) {
  const least = (room * (range[1] - range[0] + 1)) / Math.max(room, width - 70);
  const kept = [];
  for (const commit of commits.toReversed()) {
    const isInView = commit.place >= range[0] && commit.place <= range[1];
    if (isInView && !(kept.at(-1)?.place - commit.place < least)) kept.push(commit);
  }
  return kept;
}

function verticalLine(x, dash, text, textposition, isAbove = dash === "solid") {
  return {
    type: "line",
    ...{ x0: x, x1: x, y0: 0, y1: 1, yref: "paper", layer: "below" },
    line: { color: colour(dash === "solid" ? "--line" : "--quiet"), width: 1, dash },
    label: {
      ...{ text: asText(text), textposition, textangle: 0 },
      ...(isAbove ? { yanchor: "bottom" } : { xanchor: "left", yanchor: textposition === "end" ? "top" : "bottom" }),
      font: { size: 11, color: colour("--quiet") },
    },
  };
}

function historyMarks(commits, range, width) {
  const known = commits.filter((commit) => commit.era);
  const newEras = known.filter((commit, i) => i && commit.era !== known[i - 1].era);
  const releases = commits.filter((commit) => commit.release);
  // Where every revision is a release, the axis says so already.
  const marked = releases.length < commits.length ? releases : [];
  const labelled = new Set(spaced(marked, range, width, RELEASE_ROOM));
  return [
    ...marked.map((each) => verticalLine(each.place, "solid", labelled.has(each) ? each.label : "", "end")),
    ...newEras.map((each) => verticalLine(each.place - 0.5, "dash", `era ${each.era}`, "end", !marked.length)),
  ];
}

// Round values from low to high, in the unit in which they are written.
function roundValues(low, high, isLog, unit) {
  const scale = unit === "bytes" ? 2 ** 20 : 1;
  const [from, to] = [low / scale, high / scale];
  const found = [];
  if (isLog && to / from > 3) {
    const digits = to / from > 300 ? [1] : to / from > 9 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
    for (let power = Math.floor(Math.log10(from)); 10 ** power <= to; power++) {
      found.push(...digits.map((digit) => digit * 10 ** power));
    }
  } else {
    const decade = 10 ** Math.floor(Math.log10((to - from) / 6));
    const step = decade * [1, 2, 5, 10].find((digit) => (to - from) / (decade * digit) <= 6);
    for (let i = Math.ceil(from / step); i * step <= to; i++) found.push(i * step);
  }
  return found.filter((value) => value >= from && value <= to).map((value) => value * scale);
}

// `values` is the lowest and the highest that the vertical axis shows.
function layoutFor(commits, { range, values, isLog, unit, width, marks = [] }) {
  const ticks = spaced(commits, range, width, TICK_ROOM);
  const round = roundValues(...values, isLog, unit);
  const axis = { gridcolor: colour("--line"), zeroline: false, automargin: true };
  return {
    xaxis: {
      ...axis,
      range: [range[0] - 0.4, range[1] + 0.4],
      tickvals: ticks.map((commit) => commit.place),
      ticktext: ticks.map((commit) => asLines(commit.label, commit.date)),
      tickangle: 0,
      showgrid: false,
    },
    yaxis: {
      ...axis,
      type: isLog ? "log" : "linear",
      range: isLog ? values.map(Math.log10) : values,
      tickvals: round,
      ticktext: round.map((value) => quantity(value, unit)),
      ticklabelstandoff: 6,
      fixedrange: true,
    },
    yaxis2: { overlaying: "y", range: [0, 1], visible: false, fixedrange: true },
    shapes: [...historyMarks(commits, range, width), ...marks],
    // A finger that is dragged must scroll the page.
    dragmode: IS_TOUCH ? false : "zoom",
    hovermode: "closest",
    hoverlabel: { align: "left" },
    showlegend: false,
    margin: { l: 10, r: 36, t: 20, b: 10 },
    font: { color: colour("--quiet"), family: "system-ui, sans-serif" },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
  };
}

// The handlers are by the name of Plotly's event.
async function plot(chart, data, layout, handlers) {
  const isFirst = !chart.on;
  if (!isFirst) Plotly.Fx.unhover(chart);
  await Plotly.react(chart, data, layout, { displayModeBar: false, doubleClick: false, showTips: false });
  if (!isFirst) return;
  const point = (cursor) => () => (chart.querySelector(".nsewdrag").style.cursor = cursor);
  const all = { plotly_hover: point("pointer"), plotly_unhover: point(""), ...handlers };
  for (const [name, handler] of Object.entries(all)) chart.on(name, handler);
}

function redrawOnChange(draw) {
  let width = innerWidth;
  // A phone's address bar changes the height at every scroll.
  addEventListener("resize", () => width !== innerWidth && ((width = innerWidth), draw()));
  for (const event of ["hashchange", "themechange"]) addEventListener(event, draw);
}

const hiddenLines = () => new Set(view.read().get("hide")?.split(","));

// Each entry has a name, a tint, and perhaps dashes, or a note and an aside.
function drawLegend(entries, draw) {
  const legend = $("#legend");
  const onchange = () => {
    view.write({ hide: [...legend.querySelectorAll("input:not(:checked)")].map((box) => box.value).join(",") });
    draw();
  };
  // Rebuilding it would take the keyboard's focus away.
  if (legend.dataset.entries !== JSON.stringify(entries)) {
    legend.dataset.entries = JSON.stringify(entries);
    legend.replaceChildren(...entries.map((entry) => legendEntry(entry, onchange)));
  }
  for (const box of legend.querySelectorAll("input")) box.checked = !hiddenLines().has(box.value);
}

function legendEntry({ name, tint, dashes, note, aside }, onchange) {
  const box = element("input", { type: "checkbox", value: name, onchange });
  const label = element("label", {}, box, ` ${name.replaceAll("_", " ")}`);
  label.style.setProperty("--tint", `var(${tint})`);
  if (note) label.append(" ", element("b", {}, note), " ", element("small", { className: "quiet" }, aside));
  if (dashes) {
    const path = `<path d="M0 4H34" stroke="currentColor" stroke-width="2" stroke-dasharray="${dashes.map(Number)}"/>`;
    label.insertAdjacentHTML("beforeend", `<svg width="34" height="8" aria-hidden="true">${path}</svg>`);
  }
  return label;
}
