// The overview's trend, and the list of what moved at the step that is picked.
"use strict";

function trendTrace(line, commits) {
  const confirmed = new Set(line.confirmed);
  const text = line.places.map((place, i) => {
    const { label, date, subject } = commits[place];
    const step = i ? `, ${change(line.ratios[i] / line.ratios[i - 1])} here` : "";
    return asLines(`${line.name}: ${change(line.ratios[i])} of its start${step}`, `${label}, ${date}`, subject);
  });
  return {
    ...{ x: line.places, y: line.ratios, text, name: line.name, hoverinfo: "text" },
    mode: "lines+markers",
    line: { color: colour(line.tint), width: 2, shape: "hv" },
    marker: { size: line.places.map((place) => (confirmed.has(place) ? 7 : 0)), opacity: 1, line: { width: 0 } },
  };
}

async function showStep(commit) {
  const list = $("#trend select");
  if (commit && ![...list.options].some((option) => option.value === commit.hash)) {
    list.append(stepOption(commit));
  }
  list.value = commit?.hash ?? "";
  try {
    const moved = commit ? await load(`data/steps/${commit.hash}.js`) : "";
    if (list.value === (commit?.hash ?? "")) $("#step").innerHTML = moved;
  } catch (error) {
    $("#step").textContent = error.message;
  }
}

function stepOption({ label, date, subject, hash }) {
  return new Option(`${label}, ${date} ${subject.slice(0, 40)}`, hash);
}

async function startTrend() {
  const [commits, lines] = await Promise.all([loadCommits(), load("data/trend.js")]);
  const steps = new Set(lines.flatMap((line) => line.confirmed));
  $("#trend select").append(...commits.filter(({ place }) => steps.has(place)).reverse().map(stepOption));
  const entries = lines.map(({ name, tint, ratios, series }) => ({
    ...{ name, tint },
    note: change(ratios.at(-1)),
    aside: `${series} series`,
  }));

  function pick(hash) {
    view.write({ step: hash });
    draw();
  }

  function draw() {
    const shown = lines.filter((line) => !hiddenLines().has(line.name));
    const ratios = shown.flatMap((line) => line.ratios);
    const picked = commits.named(view.read().get("step"));
    const mark = picked && { ...verticalLine(picked.place, "dot", "", "end"), line: { color: colour("--link"), width: 2, dash: "dot" } };
    const [low, high] = [Math.min(1, ...ratios), Math.max(1, ...ratios)];
    // At least a twentieth each way, so that noise looks flat.
    const room = Math.max(1.05, (high / low) ** 0.08);
    const layout = layoutFor(commits, {
      range: [0, commits.length - 1],
      values: [low / room, high * room],
      ...{ isLog: true, unit: "ratio", width: $("#chart").clientWidth, marks: mark ? [mark] : [] },
    });
    drawLegend(entries, draw);
    showStep(picked);
    const size = { dragmode: false, hoverdistance: 60, width: $("#chart").clientWidth };
    plot($("#chart"), shown.map((line) => trendTrace(line, commits)), { ...layout, ...size }, {
      plotly_click: ({ points }) => pick(commits[points[0].x].hash),
    });
  }

  $("#trend select").addEventListener("change", ({ target }) => pick(target.value));
  redrawOnChange(draw);
  draw();
}

startTrend().catch((error) => ($("#step").textContent = error.message));
