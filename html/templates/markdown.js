// A comparison as Markdown, for release notes.
"use strict";

// Text that stays text: no markup, link, mention or issue reference comes of it.
function literal(text) {
  return text
    .replace(/\s+/g, " ")
    .replace(/[\\`*[\]<>|~&$]|^[-+#]|(?<![^\W_])_|_(?![^\W_])/g, "\\$&")
    .replace(/([@#](?=\w)|:(?=\/\/)|www(?=\.))/g, "$1&#8203;");
}

function tally(rows) {
  const counts = [...Map.groupBy(rows, (row) => row.kind)];
  return counts.map(([kind, own]) => ({ kind, text: `${KINDS[kind].title}: ${own.length}` }));
}

function amounts({ before, after, series, ratio }) {
  return ratio ? [before, after].map((side) => quantity(side.value, series.unit)) : ["", ""];
}

function asMarkdown(base, head, rows, remarks) {
  const changed = rows.filter((row) => ["broken", "slower", "fixed", "faster"].includes(row.kind));
  const table = [
    ["change", "benchmark", base.label, head.label, "ratio (interval)"].map(literal),
    ["---", "---", "---:", "---:", "---"],
    ...changed.map((row) =>
      [row.kind, row.series.name, ...amounts(row), row.ratio ? change(row.ratio, row.interval) : row.reason].map(literal),
    ),
  ];
  const blocks = [
    `### ${literal(`${head.label} against ${base.label}`)}`,
    `${tally(rows).map(({ text }) => text).join(". ") || "No series matches"}.`,
    ...remarks.filter(Boolean).map(literal),
    changed.length && table.map((cells) => `| ${cells.join(" | ")} |`).join("\n"),
    location.protocol.startsWith("http") && `<${location.href}>`,
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
