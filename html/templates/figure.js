// A workload's data as a Plotly figure.
"use strict";

const MOST_TICKS = 20;

// Plotly reads some HTML in its labels.
const asText = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");

// Plotly needs a colour itself, and not a variable that holds one for each theme.
function colour(variable) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(${variable})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

function linesFor(workload, show) {
  const wanted = {
    instructions: (line) => line.unit === "instructions",
    raw: (line) => line.unit !== "instructions",
    steady: (line) => line.unit !== "instructions" && line.steady.some(Boolean),
    gap: (line) => line.direct && line.steady.some(Boolean),
  };
  return workload.lines.filter(wanted[show]);
}

function lineTrace(line, style, show, commits) {
  const isSteady = show === "steady" || show === "gap";
  const values = isSteady ? line.steady : line.raw;
  const breaks = new Set(isSteady ? line.chainStarts : []);
  const [x, y, margins, text] = [[], [], [], []];
  line.places.forEach((place, i) => {
    if (breaks.has(place)) [x, y, margins, text].forEach((list) => list.push(null));
    const value = values[i] && values[i] / (show === "gap" ? line.direct : 1);
    x.push(place);
    y.push(value);
    margins.push((value * line.margins[i]) / 1e4);
    text.push(asText(`${commits[place].label}: ${commits[place].subject.slice(0, 70)}`));
  });
  const tint = colour(style.tint);
  const amount = show === "gap" ? "%{y:.3r}x" : `%{y:.4s}${suffix(line.unit)}`;
  return {
    x,
    y,
    text,
    name: asText(line.implementation),
    mode: "lines+markers",
    line: { color: tint, width: 2, dash: style.isDotted ? "dot" : "solid" },
    marker: { size: x.length > 200 ? 3 : 7 },
    error_y: { array: margins, visible: isSteady, thickness: 1, width: x.length > 200 ? 0 : 3 },
    hovertemplate: `${amount}<br>%{text}`,
  };
}

// Direct code holds no PyTensor, so its steady time is one level.
function directTrace(implementation, seconds, style, commits) {
  return {
    x: [0, commits.length - 1],
    y: [seconds, seconds],
    name: asText(implementation),
    mode: "lines",
    line: { color: colour(style.tint), width: 1.5, dash: "dot" },
    hovertemplate: "%{y:.3s}s",
  };
}

function failureTrace(lines, commits) {
  const failures = lines.flatMap((line) =>
    line.failures.filter((each) => each.status !== "skipped").map((each) => ({ line, ...each })),
  );
  return {
    x: failures.map((each) => each.place),
    y: failures.map(() => 0.04),
    yaxis: "y2",
    text: failures.map(({ line, place, reason }) =>
      asText(`${line.implementation} on ${commits[place].label}: ${reason?.slice(0, 90)}`),
    ),
    mode: "markers",
    marker: { symbol: "x", size: 11, color: colour("--bad") },
    hovertemplate: "%{text}<extra></extra>",
  };
}

function suffix(unit) {
  return { seconds: "s", bytes: "B" }[unit] ?? "";
}

function marks(lines, commits) {
  const eras = commits.map((commit, place) => [place, commit.era]).filter(([, era]) => era);
  const newEras = eras.filter(([, era], i) => i && era !== eras[i - 1][1]);
  const newMachines = new Map(lines.flatMap((line) => line.machines.slice(1)));
  const mark = (x, dash, text, textposition) => ({
    type: "line",
    ...{ x0: x, x1: x, y0: 0, y1: 1, yref: "paper", layer: "below" },
    line: { color: colour("--quiet"), width: 1, dash },
    label: {
      ...{ text: asText(text), textposition, textangle: 0, xanchor: "left" },
      font: { size: 11, color: colour("--quiet") },
    },
  });
  // Where every revision is a release, the axis says so already.
  const releases = commits.every((commit) => commit.isRelease) ? [] : [...commits.entries()];
  return [
    ...newEras.map(([place, era]) => mark(place - 0.5, "dash", `era ${era}`, "end")),
    ...[...newMachines].map(([place, name]) =>
      mark(place - 0.5, "dot", newMachines.size > MOST_TICKS ? "" : name, "start"),
    ),
    ...releases
      .filter(([, commit]) => commit.isRelease)
      .map(([place, commit]) => mark(place, "solid", commit.label, "middle")),
  ];
}

function figure(workload, commits, { show, hidden, range, isLinear }, width) {
  const lines = linesFor(workload, show).filter((line) => !hidden.has(line.implementation));
  const direct = Object.entries(show === "steady" ? workload.direct : {});
  const data = [
    ...lines.map((line) => lineTrace(line, workload.styles[line.implementation], show, commits)),
    ...direct
      .filter(([name]) => !hidden.has(name))
      .map(([name, seconds]) => directTrace(name, seconds, workload.styles[name], commits)),
    failureTrace(lines, commits),
  ];
  const isInView = (trace, x) => trace.mode === "lines" || (x >= range[0] && x <= range[1]);
  const inView = (trace) => trace.y.filter((y, i) => y !== null && isInView(trace, trace.x[i]));
  const found = data.slice(0, -1).flatMap(inView);
  const values = found.length ? found : [1];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const isLog = !isLinear && low > 0;
  const stride = Math.ceil((range[1] - range[0] + 1) / Math.min(MOST_TICKS, width / 55));
  const ticks = [...commits.keys()].filter((place) => (range[1] - place) % stride === 0);
  const axis = { gridcolor: colour("--line"), zeroline: false, automargin: true };
  const layout = {
    xaxis: {
      ...axis,
      range: [range[0] - 0.4, range[1] + 0.4],
      tickvals: ticks,
      ticktext: ticks.map((place) => asText(commits[place].label)),
      showgrid: false,
    },
    yaxis: {
      ...axis,
      type: isLog ? "log" : "linear",
      // At least a fifth each way, so that flat code looks flat.
      range: isLog ? [Math.log10(low / 1.25), Math.log10(high * 1.2)] : [Math.min(0, low), high * 1.1],
      dtick: isLog && high / low > 5 ? (high / low > 300 ? 1 : "D2") : undefined,
      tickformat: show === "gap" ? ",.3~r" : ".3~s",
      ticksuffix: show === "gap" ? "x" : suffix(lines[0]?.unit),
      fixedrange: true,
    },
    yaxis2: { overlaying: "y", range: [0, 1], visible: false, fixedrange: true },
    shapes: marks(lines, commits),
    showlegend: false,
    margin: { l: 10, r: 10, t: 24, b: 10 },
    font: { color: colour("--quiet"), family: "system-ui, sans-serif" },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
  };
  return { data, layout, config: { responsive: true, displayModeBar: false, doubleClick: false } };
}
