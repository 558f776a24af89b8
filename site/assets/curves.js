// The curves of the retention and length pages, for the few entries that the reader picks. Each entry
// has a slot in the address, which gives its colour, so taking one away changes no other.
import { clear, glyph, onThemeChange } from "./charts.js";
import { drawLines } from "./lines.js";
import { controls, element, find, findAll, labelOf, notHere, offer, remember, state } from "./page.js";
import "./tables.js";

const MOST_CURVES = 8;

function choose(slots) {
  remember({ show: slots.join(",").replace(/,+$/, "") });
  return update();
}

function showPicker(slots, { order: names, which: reason, lack }) {
  const chosen = slots.filter(Boolean);
  const lacking = chosen.filter((name) => !names.includes(name));
  const chip = (name, slot) => {
    const key = lacking.includes(name) ? [element("s", {}, name)] : [glyph(slot), ` ${labelOf(name)}`];
    const button = element("button", { type: "button", ariaLabel: `Remove ${name}`, disabled: chosen.length < 2 }, ...key, " ×");
    button.onclick = () => choose(slots.with(slot, "")).then(() => find(".lt-add select").focus());
    return button;
  };
  find(".lt-chips").replaceChildren(...slots.flatMap((name, slot) => (name ? [chip(name, slot)] : [])));

  const [others, select, add] = [names.filter((name) => !chosen.includes(name)), find(".lt-add select"), find(".lt-add button")];
  offer(select, others);
  find(".lt-add").hidden = !others.length;
  add.disabled = chosen.length >= MOST_CURVES;
  add.onclick = () => choose(slots.includes("") ? slots.with(slots.indexOf(""), select.value) : [...slots, select.value]);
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
  const gone = asked.filter((name) => !entries.some((entry) => entry.name === name));
  const kept = state("show").split(",").slice(0, MOST_CURVES).map((name, at, all) => (gone.includes(name) || all.indexOf(name) < at ? "" : name));
  const slots = asked.length ? kept : atFirst;
  showPicker(slots, views[task]);
  find(".lt-reading").textContent = [...new Set(charts.map(({ about }) => about))].join(" ");
  clear(box);
  box.classList.toggle("lt-one", charts.length === 1);
  for (const chart of charts) drawLines(box, chart, slots);
  return gone.length ? notHere(gone) : "";
});
onThemeChange(update);
