// A chart with a line for each of some entries. An entry's slot gives its colour, and a slot may be empty.
import { figure, level, rule, style, ticksOf, trace, upright } from "./charts.js";
import { labelOf } from "./page.js";

export function drawLines(box, chart, slots) {
  return figure(box, chart.id, chart.title, (colours) => {
    const traces = slots.flatMap((name, slot) => {
      const points = Object.hasOwn(chart.series, name) ? chart.series[name] : [];
      // Lines are moved apart a little, so that their whiskers can be told apart.
      const shift = (slot - (slots.length - 1) / 2) * 0.03;
      const placed = points.map(({ x, score, text }) =>
        ({ x: chart.log_x ? x * 2 ** shift : x + shift, score, words: `${labelOf(name)}, ${text}` }));
      return points.length ? [trace(labelOf(name), placed, colours.series[slot], { mode: "lines+markers", ...style(slot, colours) })] : [];
    });
    const shapes = chart.levels.map(([text, y]) => rule(text, level(y), colours.warn, "dot"));
    if (chart.window) shapes.push(rule("window", upright(chart.window), colours.ink));
    return { traces, shapes, xaxis: { title: chart.x_title, type: chart.log_x ? "log" : "linear", ...ticksOf(chart) }, yaxis: { title: chart.y_title } };
  });
}
