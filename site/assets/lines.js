// A chart with a line for each of some entries. Each of `lines` is an entry's name, and the slot of its look.
import { figure, level, rule, style, ticksOf, trace, upright } from "./charts.js";
import { labelOf } from "./page.js";

const APART = 0.03;

/** The axis spans all entries, so it neither moves with the choice nor stretches one place over its width. */
function rangeOf(chart) {
  const xs = [...Object.values(chart.series).flat().map(({ x }) => x), ...(chart.window ? [chart.window] : [])];
  const [low, high] = [Math.min(...xs), Math.max(...xs)].map((x) => (chart.log_x ? Math.log10(x) : x));
  const margin = high > low ? Math.max(0.05 * (high - low), chart.log_x ? 0.05 : 0.15) : 1;
  return [low - margin, high + margin];
}

export function drawLines(box, chart, lines) {
  return figure(box, chart.id, chart.title, (colours) => {
    const traces = lines.flatMap(([name, slot], at) => {
      const points = Object.hasOwn(chart.series, name) ? chart.series[name] : [];
      // Lines are moved apart a little, so that their whiskers can be told apart.
      const [shift, look] = [(at - (lines.length - 1) / 2) * APART, style(slot, colours)];
      const placed = points.map(({ x, score, text }) =>
        ({ x: chart.log_x ? x * 2 ** shift : x + shift, score, words: `${labelOf(name)}, ${text}` }));
      return points.length ? [trace(labelOf(name), placed, look.line.color, { mode: "lines+markers", ...look })] : [];
    });
    const shapes = chart.levels.map(([text, y]) => rule(text, level(y), colours.warn, "dot"));
    if (chart.window) shapes.push(rule("window", upright(chart.window), colours.ink));
    const xaxis = { title: chart.x_title, type: chart.log_x ? "log" : "linear", range: rangeOf(chart), ...ticksOf(chart) };
    return { traces, shapes, xaxis, yaxis: { title: chart.y_title, range: [0, 100] } };
  });
}
