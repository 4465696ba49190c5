// What every page has: the theme, the view kept in the address, and the age of the data.
"use strict";

const STALE_DAYS = 3;

const view = {
  read: () => new URLSearchParams(location.hash.slice(1)),
  write(changes) {
    const settings = location.hash.includes("=") ? view.read() : new URLSearchParams();
    for (const [name, value] of Object.entries(changes)) {
      if (value) settings.set(name, value);
      else settings.delete(name);
    }
    history.replaceState(null, "", `#${settings}`);
  },
};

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
function showAge(tile) {
  const time = tile?.querySelector("time");
  if (!time) return;
  const hours = (Date.now() - Date.parse(time.dateTime)) / 3.6e6;
  const [amount, unit] = hours < 48 ? [hours, "hour"] : [hours / 24, "day"];
  time.title = time.dateTime;
  time.textContent =
    hours < 1 ? "just now" : new Intl.RelativeTimeFormat("en").format(-Math.round(amount), unit);
  if (hours > 24 * STALE_DAYS) {
    tile.classList.add("bad");
    tile.querySelector("span").append(": this may be stale");
  }
}

if (remembered()) document.documentElement.dataset.theme = remembered();
addEventListener("DOMContentLoaded", () => {
  document.querySelector("#theme").addEventListener("click", switchTheme);
  showAge(document.querySelector("#freshness"));
});
