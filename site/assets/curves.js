// The curves of the retention and length pages, for the few entries that the reader picks. Each entry
// has a slot in the address, which gives its colour, so taking one away changes no other.
import { GLYPHS, MOST_SERIES, clear, figure, level, onThemeChange, palette, rule, style, trace } from "./charts.js";
import { controls, element, find, findAll, notHere, offer, remember, state } from "./page.js";
import "./tables.js";

function curves(chart, slots) {
  return (colours) => {
    const traces = slots.flatMap((name, slot) => {
      const points = Object.hasOwn(chart.series, name) ? chart.series[name] : [];
      // Lines are moved apart a little, so that their whiskers can be told apart.
      const shift = (slot - (slots.length - 1) / 2) * 0.03;
      const placed = points.map(({ x, score, text }) =>
        ({ x: chart.log_x ? x * 2 ** shift : x + shift, score, words: `${name}, ${text}` }));
      return points.length ? [trace(name, placed, colours.series[slot], { mode: "lines+markers", ...style(slot, colours) })] : [];
    });
    const shapes = [];
    if (chart.window) shapes.push(rule("window", { x0: chart.window, x1: chart.window, yref: "paper", y0: 0, y1: 1 }, colours.ink));
    for (const [text, y] of chart.levels) shapes.push(rule(text, level(y), colours.warn, "dot"));
    const ticks = { tickvals: chart.ticks.map(([x]) => x), ticktext: chart.ticks.map(([, text]) => text) };
    return { traces, shapes, xaxis: { title: chart.x_title, type: chart.log_x ? "log" : "linear", ...ticks }, yaxis: { title: chart.y_title } };
  };
}

function choose(slots) {
  remember({ show: slots.join(",").replace(/,+$/, "") });
  return update();
}

function showPicker(slots, { order: names, which: reason }) {
  const chosen = slots.filter(Boolean);
  const chip = (name, slot) => {
    const glyph = element("span", { ariaHidden: true }, GLYPHS[slot]);
    glyph.style.color = palette().series[slot];
    const button = element("button", { type: "button", ariaLabel: `Remove ${name}`, disabled: chosen.length < 2 }, glyph, ` ${name} ×`);
    button.onclick = () => choose(slots.with(slot, "")).then(() => find(".lt-add select").focus());
    return button;
  };
  find(".lt-chips").replaceChildren(...slots.flatMap((name, slot) => (name ? [chip(name, slot)] : [])));

  const [others, select, add] = [names.filter((name) => !chosen.includes(name)), find(".lt-add select"), find(".lt-add button")];
  offer(select, others);
  find(".lt-add").hidden = !others.length;
  add.disabled = chosen.length >= MOST_SERIES;
  add.onclick = () => choose(slots.includes("") ? slots.with(slots.indexOf(""), select.value) : [...slots, select.value]);
  const which = state("show") || !others.length ? "" : reason;
  const limit = add.disabled ? ` ${MOST_SERIES} is the limit, so remove one to add another.` : "";
  find(".lt-count").textContent = `Showing ${chosen.length} of ${names.length}${which}.${limit}`;
}

const update = controls(async (form, get, reveal) => {
  const [views, { entries }] = await get(find(".lt-charts").dataset.file, "index.json");
  const task = offer(form.task, Object.keys(views), location.hash.replace("#task-", ""));
  form.task.parentElement.hidden = form.task.length < 2;
  for (const part of findAll("[data-task]")) part.hidden = part.dataset.task !== task;

  const { charts, order, at_first: atFirst } = views[task];
  const asked = [...new Set(state("show").split(","))].filter(Boolean);
  const gone = asked.filter((name) => !entries.some((entry) => entry.name === name));
  const kept = state("show").split(",").slice(0, MOST_SERIES).map((name, at, all) => (gone.includes(name) || all.indexOf(name) < at ? "" : name));
  const slots = asked.length ? kept : order.slice(0, atFirst);
  showPicker(slots, views[task]);
  find(".lt-reading").textContent = charts.map(({ about }) => about).join(" ");
  reveal();
  clear(find(".lt-charts"));
  find(".lt-charts").classList.toggle("lt-one", charts.length === 1);
  await Promise.all(charts.map((chart) => figure(find(".lt-charts"), chart.id, chart.title, curves(chart, slots))));
  return gone.length ? notHere(gone) : "";
});
onThemeChange(update);
