// What every page has: the theme, the view kept in the address, its data, and the age of that.
"use strict";

const STALE_DAYS = 3;
const $ = (selector) => document.querySelector(selector);

const view = {
  read: () => new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : ""),
  // Back returns to the view before a step, but not to each letter of a search.
  write(changes, { isStep = true } = {}) {
    const settings = view.read();
    for (const [name, value] of Object.entries(changes)) {
      if (value) settings.set(name, value);
      else settings.delete(name);
    }
    const address = Object.assign(new URL(location), { hash: settings });
    if (address.href !== location.href) history[isStep ? "pushState" : "replaceState"](null, "", address);
  },
};

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Data comes as a script that calls `provide`, since a page opened from a file can't fetch.
function load(src) {
  return new Promise((resolve, reject) => {
    const onerror = () => reject(new Error(`${src} could not be loaded. Reload the page to try again.`));
    document.head.append(element("script", { src, resolve, onerror, onload: onerror }));
  });
}

function provide(data) {
  document.currentScript.resolve(data);
  document.currentScript.remove();
}

// The commits that have results, oldest first.
async function loadCommits() {
  const { commits, command, everything, isByLabel } = await load("data/commits.js");
  const list = commits.map(([hash, release, date, subject, era], place) => ({
    ...{ hash, release, date, subject, era, place },
    label: release ?? hash.slice(0, 8),
    page: `commit/${hash}.html`,
  }));
  const name = (commit) => (isByLabel ? commit.label : commit.hash);
  return Object.assign(list, {
    // By a release's number, or by any length of a hash.
    named: (text) =>
      list.find((each) => each.release && each.release === text) ??
      list.find((each) => text?.length > 6 && each.hash.startsWith(text.slice(0, 12))),
    // One command can name the series of only one source. With none named, it takes everything.
    commandFor(base, head, selectors) {
      const sources = new Set(selectors.map(([source]) => source));
      const options = sources.size === 1 ? [...sources, ...selectors.map(([, own]) => own)] : [everything];
      return [command.replace("BASE", name(base)).replace("HEAD", name(head)), ...options].filter(Boolean).join(" ");
    },
  });
}

function quantity(value, unit, digits = 3) {
  const rounded = (number) => number.toLocaleString("en", { maximumSignificantDigits: digits });
  if (unit === "ratio") return `${rounded(value)}x`;
  if (unit === "bytes") return `${rounded(value / 2 ** 20)} MiB`;
  if (unit !== "seconds") return Math.round(value).toLocaleString("en");
  const scales = [[1, "s"], [1e-3, "ms"], [1e-6, "µs"], [1e-9, "ns"]];
  const [scale, name] = scales.find(([least]) => Math.abs(value) >= 0.9995 * least) ?? scales.at(-1);
  return value ? `${rounded(value / scale)} ${name}` : "0";
}

// As the reports write a ratio and its interval.
function change(ratio, interval) {
  const digits = (ratio > 0.9 && ratio < 1.1) || ratio < 0.1 ? 3 : 2;
  const span = interval ? ` (${interval.map((end) => end.toFixed(digits)).join(" to ")})` : "";
  return `${ratio.toFixed(digits)}x${span}`;
}

function showTrouble(text) {
  Object.assign($("#trouble"), { textContent: text, hidden: !text });
}

// A browser may refuse storage to a page that was opened from a file.
function remembered(theme) {
  try {
    if (theme) localStorage.setItem("theme", theme);
    return localStorage.getItem("theme");
  } catch {
    return null;
  }
}

function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  remembered(root.dataset.theme);
  dispatchEvent(new Event("themechange"));
}

// In the browser, so that a site which is no longer published goes stale by itself.
function showAge() {
  const time = $("#freshness time");
  if (!time) return;
  const hours = (Date.now() - Date.parse(time.dateTime)) / 3.6e6;
  const [amount, unit] = hours < 48 ? [hours, "hour"] : [hours / 24, "day"];
  time.title = time.dateTime;
  time.textContent =
    hours < 1 ? "just now" : new Intl.RelativeTimeFormat("en").format(-Math.round(amount), unit);
  $("#freshness span").hidden = !$("#freshness").classList.toggle("bad", hours > 24 * STALE_DAYS);
}

if (remembered()) document.documentElement.dataset.theme = remembered();
matchMedia("(prefers-color-scheme: dark)").onchange = () => dispatchEvent(new Event("themechange"));
addEventListener("DOMContentLoaded", () => {
  $("#theme").addEventListener("click", switchTheme);
  // Following the link would take the view out of the address.
  $(".skip").addEventListener("click", (event) => {
    event.preventDefault();
    $("main").focus();
  });
  showAge();
  setInterval(showAge, 60_000);
});
