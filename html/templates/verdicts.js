// What the stored numbers of two revisions say about each series. It knows nothing of the page.
"use strict";

// In the order of the page.
const KINDS = {
  broken: { title: "Broken" },
  slower: { title: "Slower" },
  fixed: { title: "Fixed" },
  faster: { title: "Faster" },
  unconfirmed: {
    title: "Unconfirmed",
    about: "These look like changes that pairing has not settled. One unchanged series in twenty can land here.",
  },
  missing: { title: "No evidence", about: "Nothing is known of these, so any of them may have changed." },
  failing: { title: "Failing on both", isQuiet: true },
  paired: { title: "No confirmed change", isQuiet: true },
  identical: { title: "Identical code", about: "Both revisions run the same code, so there is nothing to time.", isQuiet: true },
};
const LOG_UNIT = 1e-4;

// A row is 0 where there is no result, and an object where there is no number.
function reading(row) {
  if (!Array.isArray(row)) return row || { reason: "not measured" };
  const [value, chain, code, along, aside, net, gross, doubts] = row;
  return { value, chain, code, along, aside, net, gross, doubts, isOk: true };
}

// A side is a commit with its `rows` and `steps`. The worst come first.
function verdicts(allSeries, base, head) {
  const steps = new Map([
    ...stepsBetween(base, head),
    ...stepsBetween(head, base).map(([i, { ratio, interval }]) => [
      i,
      { ratio: 1 / ratio, interval: interval?.map((end) => 1 / end).reverse() },
    ]),
  ]);
  const order = Object.keys(KINDS);
  const size = ({ ratio = 1, kind }) => (kind === "faster" ? -1 : 1) * Math.log(ratio);
  return allSeries
    .map((series, i) => {
      const [before, after] = [base, head].map((side) => ({ ...reading(side.rows[i]), label: side.label }));
      return { series, before, after, ...verdict(series, before, after, steps.get(i)) };
    })
    .sort((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind) || size(b) - size(a));
}

function stepsBetween(base, head) {
  const own = head.steps.filter(([, place]) => place === base.place);
  return own.map(([i, , ratio, interval]) => [i, { ratio, interval }]);
}

function verdict(series, before, after, step) {
  if (!(before.isOk && after.isOk)) return withoutNumbers(before, after);
  if (step) return { kind: step.ratio > 1 ? "slower" : "faster", ...step };
  const isIdentical = before.code && before.code === after.code;
  const ratio = after.value / before.value;
  if (before.chain !== after.chain || !(ratio > 0 && ratio < Infinity)) {
    return isIdentical ? { kind: "identical" } : { kind: "missing", reason: "no pairs link the two revisions" };
  }
  const log = Math.log(ratio);
  const margin = Math.sqrt(Math.abs(after.along - before.along) + before.aside + after.aside) * LOG_UNIT;
  const found = { ratio, interval: [Math.exp(log - margin), Math.exp(log + margin)] };
  const isLarge = Math.abs(log) >= series.least;
  const [net, gross] = ["net", "gross"].map((sum) => (after[sum] - before[sum]) * LOG_UNIT);
  // Little is left of steps that nearly cancel, and that may be their error.
  const isBacked = Math.sign(log) * net >= Math.max(series.least, Math.abs(gross) / 5);
  if (isLarge && isBacked && Math.abs(log) > margin) return { kind: log > 0 ? "slower" : "faster", ...found };
  if (isIdentical) return { kind: "identical" };
  const isSuspect = isBacked || Math.abs(log) > margin || before.doubts !== after.doubts;
  return { kind: isLarge && isSuspect ? "unconfirmed" : "paired", ...found };
}

function withoutNumbers(before, after) {
  if (before.isBroken && after.isBroken) return { kind: "failing", reason: after.reason };
  if (before.isOk && after.isBroken) return { kind: "broken", reason: after.reason };
  if (before.isBroken && after.isOk) return { kind: "fixed", reason: before.reason };
  const lacking = [before, after].filter((side) => !side.isOk);
  if (lacking[0].reason === lacking[1]?.reason) return { kind: "missing", reason: `on both: ${after.reason}` };
  return { kind: "missing", reason: lacking.map((side) => `on ${side.label}: ${side.reason}`).join("; ") };
}
