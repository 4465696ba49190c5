// A workload's data as a Plotly figure.
"use strict";

const MOST_MACHINE_LABELS = 20;
const STEP_MARKERS = { slower: ["triangle-up", "--bad"], faster: ["triangle-down", "--good"] };

function linesFor(workload, show) {
  const wanted = {
    instructions: (line) => line.unit === "instructions",
    raw: (line) => line.unit !== "instructions",
    steady: (line) => line.unit !== "instructions" && line.steady.some(Boolean),
    gap: (line) => line.direct && line.steady.some(Boolean),
  };
  return workload.lines.filter(wanted[show]);
}

const isSteady = (show) => show === "steady" || show === "gap";
const unitOf = (line, show) => (show === "gap" ? "ratio" : line?.unit);

function valuesOf(line, show) {
  const values = isSteady(show) ? line.steady : line.raw;
  return show === "gap" ? values.map((value) => value && value / line.direct) : values;
}

function stroke(style, width) {
  return { color: colour(style.tint), width, dash: style.dashes.map((each) => `${each}px`).join(",") || "solid" };
}

function lineTrace(line, style, show, commits) {
  const values = valuesOf(line, show);
  const breaks = new Set(isSteady(show) ? line.chainStarts : []);
  const [x, y, margins, text, customdata] = [[], [], [], [], []];
  line.places.forEach((place, i) => {
    if (breaks.has(place)) [x, y, margins, text, customdata].forEach((list) => list.push(null));
    const { label, date, subject, page } = commits[place];
    x.push(place);
    y.push(values[i]);
    margins.push((values[i] * line.margins[i]) / 1e4);
    // A step's point speaks for its marker, and leads to the guilty commit.
    const steps = line.steps.filter((step) => step.place === place);
    const amount = `${line.implementation}: ${quantity(values[i] ?? 0, unitOf(line, show))} on ${label}, ${date}`;
    text.push(asLines(amount, ...(steps.length ? steps.flatMap((step) => step.text) : [subject])));
    customdata.push(steps[0]?.page ?? page);
  });
  return {
    ...{ x, y, text, customdata, name: asText(line.implementation), hoverinfo: "text" },
    mode: "lines+markers",
    line: stroke(style, 2),
    marker: { size: x.length > 60 ? 3 : 6 },
    error_y: { array: margins, visible: isSteady(show), thickness: 1, width: x.length > 60 ? 0 : 3 },
  };
}

// Direct code holds no PyTensor, so its steady time is one level.
function directTrace(implementation, seconds, style, commits) {
  return {
    x: [-1, commits.length],
    y: [seconds, seconds],
    name: asText(implementation),
    mode: "lines",
    line: stroke(style, 1.5),
    hoverinfo: "skip",
  };
}

function stepTrace(lines, show) {
  const steps = lines
    .flatMap((line) => {
      const values = valuesOf(line, show);
      return line.steps.map((step) => ({ ...step, y: values[line.places.indexOf(step.place)] }));
    })
    .filter((step) => step.y);
  return {
    name: "confirmed steps",
    x: steps.map((step) => step.place),
    y: steps.map((step) => step.y),
    hoverinfo: "skip",
    mode: "markers",
    marker: {
      size: 16,
      symbol: steps.map((step) => STEP_MARKERS[step.verdict][0]),
      color: steps.map((step) => colour(STEP_MARKERS[step.verdict][1])),
      line: { color: colour("--card"), width: 1 },
    },
  };
}

function failureTrace(lines, commits) {
  const failures = lines.flatMap((line) => line.failures.map((each) => ({ line, ...each })));
  return {
    name: "failures",
    x: failures.map((each) => each.place),
    y: failures.map(() => 0.04),
    yaxis: "y2",
    text: failures.map(({ line, place, reason }) => asLines(`${line.implementation} on ${commits[place].label}`, reason)),
    customdata: failures.map((each) => commits[each.place].page),
    hoverinfo: "text",
    mode: "markers",
    marker: { symbol: "x", size: 11, color: colour("--bad") },
  };
}

function machineMarks(lines) {
  const changes = new Map(lines.flatMap((line) => line.machines.slice(1)));
  const label = (name) => (changes.size > MOST_MACHINE_LABELS ? "" : name);
  return [...changes].map(([place, name]) => verticalLine(place - 0.5, "dot", label(name), "start"));
}

function figure(workload, commits, { show, hidden, range, isLinear }, width) {
  const lines = linesFor(workload, show).filter((line) => !hidden.has(line.implementation));
  const direct = Object.entries(show === "steady" ? workload.direct : {});
  const traces = [
    ...lines.map((line) => lineTrace(line, workload.styles[line.implementation], show, commits)),
    ...direct
      .filter(([name]) => !hidden.has(name))
      .map(([name, seconds]) => directTrace(name, seconds, workload.styles[name], commits)),
  ];
  const isInView = (trace, x) => trace.mode === "lines" || (x >= range[0] && x <= range[1]);
  const found = traces.flatMap((trace) => trace.y.filter((y, i) => y !== null && isInView(trace, trace.x[i])));
  const [low, high] = found.length ? [Math.min(...found), Math.max(...found)] : [1, 1];
  const isLog = !isLinear && low > 0;
  // At least a fifth each way, so that flat code looks flat.
  const values = isLog ? [low / 1.25, high * 1.2] : [Math.min(0, low), Math.max(0, high) * 1.1 || 1];
  const unit = unitOf(linesFor(workload, show)[0], show);
  const layout = layoutFor(commits, { range, values, isLog, unit, width, marks: machineMarks(lines) });
  return [[...traces, stepTrace(lines, show), failureTrace(lines, commits)], { ...layout, width }];
}
