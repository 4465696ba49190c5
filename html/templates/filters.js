// Search and filters for the lists of a page.
//
// A [data-row] has a data attribute for each list of the form, and any words to be found by in
// data-words. A [data-group] lends its rows its words and its heading. It is hidden with its last
// row, unless it is [data-kept]: then it shows its [data-empty].
"use strict";

const filters = $("form[role=search]");
const fields = [...filters.querySelectorAll("input, select")];
const texts = new WeakMap();

function textOf(part) {
  if (!part) return "";
  if (!texts.has(part)) {
    const own = part.matches("[data-row]") ? part : part.querySelector(":scope > [data-heading]");
    const lent = textOf(part.parentElement.closest("[data-group]"));
    texts.set(part, `${own?.textContent ?? ""} ${part.dataset.words ?? ""} ${lent}`.toLowerCase());
  }
  return texts.get(part);
}

async function applyFilters() {
  const isFiltering = fields.some((field) => field.value.trim());
  const cut = $("[data-cut]")?.closest("[data-whole]");
  if (isFiltering && cut) {
    filters.querySelector("output").value = "Loading all rows";
    cut.loading ??= load(cut.dataset.whole).then((whole) => (cut.innerHTML = whole));
    try {
      await cut.loading;
    } catch (error) {
      filters.querySelector("output").value = error.message;
      return;
    }
    return applyFilters();
  }
  const [search, ...lists] = fields;
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const rows = [...document.querySelectorAll("[data-group] [data-row]")];
  for (const row of rows) {
    row.hidden = !(
      words.every((word) => textOf(row).includes(word)) &&
      lists.every(({ name, value }) => !value || row.dataset[name].split(" ").includes(value))
    );
  }
  for (const group of document.querySelectorAll("[data-group]")) {
    const isEmpty = isFiltering && !group.querySelector("[data-row]:not([hidden])");
    const shown = "kept" in group.dataset ? group.querySelector(":scope > [data-empty]") : group;
    if (shown) shown.hidden = shown === group ? isEmpty : !isEmpty;
  }
  for (const link of document.querySelectorAll("[data-with-filters]")) link.hash = location.hash;
  document.querySelectorAll("[data-ranked]").forEach(putWorstFirst);
  const number = rows.filter((row) => !row.hidden).length;
  filters.querySelector("output").value = isFiltering ? `${number} of ${rows.length} rows` : "";
  dispatchEvent(new CustomEvent("filtered", { detail: isFiltering }));
}

function putWorstFirst(list) {
  const rank = (group) => Number(group.querySelector("[data-row]:not([hidden])")?.dataset.rank ?? 0);
  list.append(...[...list.children].sort((a, b) => rank(b) - rank(a) || 0));
}

function restoreFilters() {
  for (const field of fields) {
    field.value = view.read().get(field.name) ?? "";
    if (field.selectedIndex < 0) field.value = "";
  }
  applyFilters();
}

filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("input", ({ target }) => {
  view.write({ [target.name]: target.value }, { isStep: target.type !== "search" });
  applyFilters();
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, textarea")) {
    event.preventDefault();
    fields[0].focus();
  }
});
addEventListener("hashchange", restoreFilters);
addEventListener("DOMContentLoaded", restoreFilters);
