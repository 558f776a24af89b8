// What every chart shares: its frame, its readout and its download. A series has its own symbol and
// dash as well as its colour. Plotly reads some HTML in labels, so only names, which hold none, go in.
import { element, fileName, fromRoot } from "./page.js";

const SYMBOLS = {
  circle: "●", square: "■", "triangle-up": "▲", x: "✖", "triangle-down": "▼",
  cross: "✚", star: "★", "triangle-left": "◄", "triangle-right": "►", diamond: "◆",
};
const DASHES = ["solid", "dash", "dot", "dashdot", "longdash"];

// The library is large, so nothing but a chart waits for it.
const hasPlotly = new Promise((settle) => document.head.append(element("script", {
  src: fromRoot("assets/longturn/plotly.min.js"), onload: () => settle(true), onerror: () => settle(false),
})));

/** The page's colours, or the light ones of the root, for paper. */
export function palette(from = document.body) {
  const token = (name) => getComputedStyle(from).getPropertyValue(name).trim();
  const series = token("--lt-series").split(",").map((colour) => colour.trim());
  return { ink: token("--lt-muted"), line: token("--lt-line"), warn: token("--lt-warn"), series };
}

export function onThemeChange(redraw) {
  const watcher = new MutationObserver(([{ oldValue }]) => oldValue !== document.body.dataset.mdColorScheme && redraw());
  watcher.observe(document.body, { attributeFilter: ["data-md-color-scheme"], attributeOldValue: true });
}

/** Each time that the ten colours come round, the symbols move on by one, so a hundred series differ. */
export function style(slot, { series }) {
  const [color, turn] = [series[slot % series.length], slot + Math.floor(slot / series.length)];
  const symbols = Object.keys(SYMBOLS);
  return { marker: { color, symbol: symbols[turn % symbols.length], size: 9 }, line: { color, dash: DASHES[turn % DASHES.length], width: 2 } };
}

/** A series' symbol, for a legend. */
export function glyph(slot) {
  const { color, symbol } = style(slot, palette()).marker;
  const made = element("span", { ariaHidden: true }, SYMBOLS[symbol]);
  made.style.color = color;
  return made;
}

/** Each point has `x`, a `score`, and the `words` that the readout gives for it. */
export function trace(name, points, color, more) {
  const arm = (end) => points.map(({ score }) => Math.abs((score[end] ?? score.value) - score.value));
  return {
    name,
    x: points.map(({ x }) => x),
    y: points.map(({ score }) => score.value),
    customdata: points.map(({ words }) => words),
    error_y: { array: arm("high"), arrayminus: arm("low"), color, thickness: 1, width: 0 },
    hoverinfo: "none",
    cliponaxis: false,
    ...more,
  };
}

export function rule(text, place, color, dash = "dash") {
  const label = { text, textangle: 0, textposition: "end", xanchor: place.xref ? "right" : "center", yanchor: "bottom", font: { color, size: 11 } };
  return { type: "line", line: { color, dash, width: 1 }, label, ...place };
}

export const level = (y) => ({ xref: "paper", x0: 0, x1: 1, y0: y, y1: y });
export const upright = (x) => ({ yref: "paper", y0: 0, y1: 1, x0: x, x1: x });
export const ticksOf = ({ ticks }) => ({ tickvals: ticks.map(([x]) => x), ticktext: ticks.map(([, text]) => text), tickangle: 0 });

function layout({ xaxis, yaxis, ...rest }, colours) {
  const axis = ({ title, ...more }) => ({
    title: { text: title, standoff: 6 }, gridcolor: colours.line, zeroline: false, ticklabelstandoff: 4, fixedrange: true, automargin: true, ...more,
  });
  return {
    margin: { l: 10, r: 14, t: 22, b: 10 },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { color: colours.ink, size: 12, family: "Helvetica, Arial, sans-serif" },
    xaxis: axis(xaxis),
    yaxis: axis({ rangemode: "tozero", ...yaxis }),
    showlegend: false,
    hovermode: "closest",
    ...rest,
  };
}

/** Add a chart to a box. `build(colours, size)` gives its traces and its own part of the layout.
 * A tooltip would be cut on a phone, so a point's words go under the chart.
 * It gives the plot, the readout and a way to draw again, or nothing if the chart was not drawn. */
export async function figure(box, id, title, build) {
  const plot = element("div", { className: "lt-chart", role: "img", ariaLabel: title });
  plot.dataset.chart = id;
  const readout = element("p", { className: "lt-readout lt-small" }, "Loading the chart…");
  const save = element("button", { type: "button", ariaLabel: `Download as SVG: ${title}`, hidden: true }, "SVG");
  box.append(element("figure", {}, element("figcaption", {}, element("span", {}, title), save), plot, readout));
  if (!(await hasPlotly)) {
    plot.remove();
    readout.textContent = "Could not load the chart. The table has its numbers.";
  }
  // If the library is already here, the box is still hidden. It has a size by the next frame.
  await new Promise(requestAnimationFrame);
  if (!plot.isConnected) return undefined;

  save.addEventListener("click", () => {
    const [colours, size] = [palette(document.documentElement), { width: 760, height: 420 }];
    const { traces, ...own } = build(colours, size);
    const legend = { orientation: "h", yref: "container", y: 0, yanchor: "bottom", x: 0 };
    const paper = { ...layout(own, colours), showlegend: true, legend };
    const height = size.height + 20 * traces.length;
    Plotly.downloadImage({ data: traces, layout: paper }, { format: "svg", width: size.width, height, filename: fileName(id) });
  });
  function draw() {
    const { traces, ...own } = build(palette(), { width: plot.clientWidth, height: plot.clientHeight });
    return Plotly.react(plot, traces, layout(own, palette()), { displayModeBar: false, responsive: true });
  }
  [save.hidden, readout.textContent] = [false, ""];
  await draw();
  if (!plot.isConnected) return undefined;
  for (const event of ["plotly_hover", "plotly_click"]) {
    plot.on(event, ({ points }) => { readout.textContent = points[0].customdata; });
  }
  return { plot, readout, draw };
}

export function clear(box) {
  for (const plot of box.querySelectorAll(".js-plotly-plot")) Plotly.purge(plot);
  box.replaceChildren();
}
