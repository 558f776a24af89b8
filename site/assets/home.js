// The first page's chart of score by length. The table beside it is its legend, and has its numbers.
import { clear, glyph, onThemeChange } from "./charts.js";
import { drawLines } from "./lines.js";
import { find, findAll, load } from "./page.js";

const box = find(".lt-charts");

function show({ charts: [chart], at_first: names }) {
  for (const key of findAll(".lt-key")) key.replaceChildren(glyph(names.indexOf(key.closest("th").dataset.sort)), " ");
  clear(box);
  drawLines(box, chart, names);
}

for (const name of findAll(".lt-by-length tbody th")) name.insertAdjacentHTML("afterbegin", '<span class="lt-key"></span>');
load("length.json").then(({ "": view }) => {
  show(view);
  onThemeChange(() => show(view));
}, (error) => box.append(error.message));
