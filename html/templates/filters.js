// Search and filters for the lists of a page.
"use strict";

const form = document.querySelector("form.filters");
const fields = [...form.querySelectorAll("input, select")];

function applyFilters() {
  const { q, backend, state } = Object.fromEntries(fields.map((each) => [each.name, each.value]));
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  const isFiltering = Boolean(words.length || backend || state);
  const rows = [...document.querySelectorAll("[data-row]")];
  for (const row of rows) {
    const heading = row.closest("[data-group]").querySelector(":scope > [data-heading]");
    const text = `${row.textContent} ${heading?.textContent ?? ""}`.toLowerCase();
    row.hidden = !(
      words.every((word) => text.includes(word)) &&
      (!backend || row.dataset.backend.split(/[ _]/).includes(backend)) &&
      (!state || row.dataset.state === state)
    );
  }
  for (const group of document.querySelectorAll("[data-group]")) {
    group.hidden = isFiltering && !group.querySelector("[data-row]:not([hidden])");
  }
  const shown = rows.filter((row) => !row.hidden).length;
  form.querySelector("output").value = isFiltering ? `${shown} of ${rows.length} rows` : "";
}

function restoreFilters() {
  for (const field of fields) field.value = view.read().get(field.name) ?? "";
  applyFilters();
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => {
  view.write(Object.fromEntries(fields.map((each) => [each.name, each.value])));
  applyFilters();
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && !fields.includes(event.target)) {
    event.preventDefault();
    fields[0].focus();
  }
});
addEventListener("hashchange", restoreFilters);
restoreFilters();
