// The curves of the retention and length pages, for the few entries that the reader picks. An entry's
// place on the board gives its look, which is therefore the same in every chart and in every link.
import { clear, glyph, onThemeChange } from "./charts.js";
import { drawLines } from "./lines.js";
import { controls, element, find, findAll, labelOf, notHere, offer, remember, state } from "./page.js";
import "./tables.js";

const MOST_CURVES = 8;

function choose(names) {
  remember({ show: names.join(",") });
  return update();
}

function showPicker(lines, { order: names, which: reason, lack }) {
  const chosen = lines.map(([name]) => name);
  const lacking = chosen.filter((name) => !names.includes(name));
  const chip = ([name, slot]) => {
    const key = lacking.includes(name) ? [element("s", {}, name)] : [glyph(slot), ` ${labelOf(name)}`];
    const button = element("button", { type: "button", ariaLabel: `Remove ${name}`, disabled: chosen.length < 2 }, ...key, " ×");
    button.onclick = () => choose(chosen.filter((other) => other !== name)).then(() => find(".lt-add select").focus());
    return button;
  };
  find(".lt-chips").replaceChildren(...lines.map(chip));

  const [others, select, add] = [names.filter((name) => !chosen.includes(name)), find(".lt-add select"), find(".lt-add button")];
  offer(select, others);
  find(".lt-add").hidden = !others.length;
  add.disabled = chosen.length >= MOST_CURVES;
  add.onclick = () => choose([...chosen, select.value]);
  find(".lt-count").textContent = [
    `Showing ${chosen.length - lacking.length} of ${names.length}${state("show") || !others.length ? "" : reason}.`,
    lacking.length ? `${lacking.join(", ")} ${lacking.length > 1 ? "have" : "has"} no score in ${lack}.` : "",
    add.disabled ? `${MOST_CURVES} is the limit, so remove one to add another.` : "",
  ].join(" ").trim();
}

const update = controls(async (form, get) => {
  const box = find(".lt-charts");
  const [views, { entries }] = await get(box.dataset.file, "index.json");
  const task = offer(form.task, Object.keys(views), location.hash.replace("#task-", ""));
  form.task.parentElement.hidden = form.task.length < 2;
  for (const part of findAll("[data-task]")) part.hidden = part.dataset.task !== task;

  const { charts, at_first: atFirst } = views[task];
  const asked = [...new Set(state("show").split(","))].filter(Boolean);
  const slotOf = (name) => entries.findIndex((entry) => entry.name === name);
  const gone = asked.filter((name) => slotOf(name) < 0);
  const shown = asked.length ? asked.filter((name) => !gone.includes(name)).slice(0, MOST_CURVES) : atFirst;
  const lines = shown.map((name) => [name, slotOf(name)]);
  showPicker(lines, views[task]);
  for (const table of findAll("[data-entry]")) table.hidden = !shown.includes(table.dataset.entry);
  find(".lt-reading").textContent = [...new Set(charts.map(({ about }) => about))].join(" ");
  clear(box);
  find(".lt-curves").hidden = !charts.length;
  box.classList.toggle("lt-one", charts.length === 1);
  for (const chart of charts) drawLines(box, chart, lines);
  return gone.length ? notHere(gone) : "";
});
onThemeChange(update);
