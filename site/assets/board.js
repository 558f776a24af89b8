// Searching and filtering a board. Every table on the page follows, and so do the other tasks' tabs.
// A filter's value is a tag that an entry must have or, after a dash, lack.
import { controls, find, findAll, remember } from "./page.js";
import { arrange } from "./tables.js";

const entries = findAll(".lt-board tbody tr:not(.lt-group)");
const nameOf = (row) => row.querySelector("th").dataset.sort;
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function matches(row, words, tags) {
  const text = plain(`${row.querySelector("th").textContent} ${row.dataset.find}`);
  const own = row.dataset.tags.split(" ");
  const fits = (tag) => (tag.startsWith("-") ? !own.includes(tag.slice(1)) : own.includes(tag));
  return words.every((word) => text.includes(word)) && tags.every(fits);
}

controls((form) => {
  const words = plain(form.find.value).split(/\s+/);
  const tags = [...form].filter((field) => field.matches("[data-filter]") && field.value).map(({ value }) => value);
  const shown = new Set(entries.filter((row) => matches(row, words, tags)).map(nameOf));
  for (const row of findAll(".lt-sortable tbody tr:not(.lt-group)")) row.hidden = !shown.has(nameOf(row));
  for (const table of findAll(".lt-board")) arrange(table);
  for (const part of findAll(".lt-filtered")) part.hidden = !part.querySelector("tbody tr:not([hidden])");
  find(".lt-count").textContent = shown.size < entries.length ? `${shown.size} of ${entries.length} entries match.` : "";
  const choices = Object.fromEntries([...form].map(({ name, value }) => [name, value]));
  for (const tab of findAll(".lt-views a:not([aria-current])")) tab.href = remember(choices, new URL(tab.href));
});
