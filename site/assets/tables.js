// Sorting tables that already read well without this. The order is kept in the address.
import { element, find, findAll, remember, state } from "./page.js";

const unsorted = new WeakMap();

function sorted(rows, column, isName, rising) {
  const key = (row) => row.cells[column].dataset.sort;
  const compare = isName
    ? (a, b) => key(a).localeCompare(key(b), "en", { numeric: true })
    : (a, b) => key(a) - key(b);
  const known = rows.filter((row) => key(row) !== undefined);
  known.sort((a, b) => (rising ? compare(a, b) : compare(b, a)));
  return [...known, ...rows.filter((row) => key(row) === undefined)];
}

/** The rows by setup, with a heading above each setup that has a row in sight. */
function grouped(rows, columns) {
  const groups = [...new Set(rows.map((row) => row.dataset.group))].sort((a, b) => a - b);
  return groups.flatMap((group) => {
    const own = rows.filter((row) => row.dataset.group === group);
    const words = element("bdi", {}, find(`.lt-setups [data-group="${group}"]`).textContent);
    const heading = element("tr", { className: "lt-group" }, element("td", { colSpan: columns }, words));
    return own.every((row) => row.hidden) ? own : [heading, ...own];
  });
}

/** Put a table's rows, or new ones, in the order that the address asks for. */
export function arrange(table, rows = unsorted.get(table) ?? [...table.tBodies[0].rows]) {
  unsorted.set(table, rows);
  const heads = [...table.tHead.rows[0].cells];
  const column = heads.findIndex((head) => head.dataset.key === state("sort"));
  const rising = state("order") === "up";
  heads.forEach((head, at) => { head.ariaSort = at !== column ? null : rising ? "ascending" : "descending"; });
  const ordered = column < 0 ? rows : sorted(rows, column, state("sort") === "name", rising);
  const isGrouped = state("group") === "setup" && table.matches(".lt-board");
  table.tBodies[0].replaceChildren(...(isGrouped ? grouped(ordered, heads.length) : ordered));
}

const tables = findAll(".lt-sortable");
for (const head of findAll(".lt-sortable thead th")) {
  const button = element("button", { type: "button" }, head.firstChild.textContent);
  head.firstChild.replaceWith(button);
  button.addEventListener("click", () => {
    const rising = head.ariaSort ? head.ariaSort === "descending" : "rising" in head.dataset;
    remember({ sort: head.dataset.key, order: rising ? "up" : "down" });
    tables.forEach((table) => arrange(table));
  });
}

// A head can stick to the page only if its table needs no box to scroll sideways in. What has the
// focus must stay clear of the head and of the names, so the style sheet is told their sizes.
const fitting = new ResizeObserver(() => {
  for (const table of tables) {
    const box = table.parentElement;
    const fits = table.offsetWidth <= box.clientWidth;
    box.classList.toggle("lt-fits", fits);
    box.classList.toggle("lt-wide", !fits);
    box.style.setProperty("--head", `${table.tHead.offsetHeight}px`);
    box.style.setProperty("--names", `${table.querySelector("[data-key=name]").offsetWidth}px`);
  }
});
for (const table of tables) {
  arrange(table);
  [table, document.body].forEach((each) => fitting.observe(each));
}
