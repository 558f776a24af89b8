// Searching and filtering a board. The filter goes along to the other tasks' tabs.
import { controls, find, findAll, remember } from "./page.js";
import "./tables.js";

const rows = findAll(".lt-board tbody tr");
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

controls((form) => {
  const words = plain(form.find.value).split(/\s+/);
  for (const row of rows) {
    const text = plain(`${row.cells[1].textContent} ${row.dataset.find}`);
    row.hidden = !row.dataset.kind.includes(form.kind.value) || !words.every((word) => text.includes(word));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  find(".lt-count").textContent = shown < rows.length ? `${shown} of ${rows.length} entries match.` : "";
  for (const tab of findAll(".lt-views a:not([aria-current])")) {
    tab.href = remember({ find: form.find.value, kind: form.kind.value }, new URL(tab.href));
  }
});
