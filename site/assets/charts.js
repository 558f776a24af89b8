// What every chart shares: its frame, its readout and its download. A series has its own symbol and
// dash as well as its colour. Plotly reads some HTML in labels, so only names, which hold none, go in.
import { Message, element, fileName } from "./page.js";

const SYMBOLS = ["circle", "square", "triangle-up", "diamond", "x", "triangle-down", "cross", "star"];
const DASHES = ["solid", "dash", "dot", "dashdot", "longdash", "solid", "dot", "longdashdot"];
export const GLYPHS = ["●", "■", "▲", "◆", "✖", "▼", "✚", "★"];
export const MOST_SERIES = SYMBOLS.length;

/** The page's colours, or the light ones of the root, for paper. */
export function palette(from = document.body) {
  const token = (name) => getComputedStyle(from).getPropertyValue(name).trim();
  const series = token("--lt-series").split(",").map((colour) => colour.trim());
  return { ink: token("--lt-muted"), line: token("--lt-line"), warn: token("--lt-warn"), series };
}

export function onThemeChange(redraw) {
  new MutationObserver(redraw).observe(document.body, { attributeFilter: ["data-md-color-scheme"] });
}

export function style(slot, colours) {
  const color = colours.series[slot % MOST_SERIES];
  return { marker: { color, symbol: SYMBOLS[slot % MOST_SERIES], size: 8 }, line: { color, dash: DASHES[slot % MOST_SERIES], width: 2 } };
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

function layout({ xaxis, yaxis, ...rest }, colours) {
  const axis = ({ title, ...more }) => ({
    title: { text: title, standoff: 6 }, gridcolor: colours.line, zeroline: false, ticklabelstandoff: 4, fixedrange: true, automargin: true, ...more,
  });
  return {
    height: 340,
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

/** Add a chart to a box. `build(colours, width)` gives its traces and its own part of the layout.
 * A tooltip would be cut on a phone, so a point's words go under the chart. */
export async function figure(box, id, title, build) {
  if (!window.Plotly) throw new Message("Could not load the charts. Reload the page to try again.");
  const plot = element("div", { className: "lt-chart", role: "img", ariaLabel: title });
  plot.dataset.chart = id;
  const readout = element("p", { className: "lt-readout lt-small" });
  const save = element("button", { type: "button", ariaLabel: `Download as SVG: ${title}` }, "SVG");
  box.append(element("figure", {}, element("figcaption", {}, element("span", {}, title), save), plot, readout));

  save.addEventListener("click", () => {
    const [colours, width] = [palette(document.documentElement), 760];
    const { traces, ...own } = build(colours, width);
    const legend = { orientation: "h", yref: "container", y: 0, yanchor: "bottom", x: 0 };
    const paper = { ...layout(own, colours), showlegend: true, legend };
    const height = 400 + 20 * traces.length;
    Plotly.downloadImage({ data: traces, layout: paper }, { format: "svg", width, height, filename: fileName(id) });
  });
  const { traces, ...own } = build(palette(), plot.clientWidth);
  await Plotly.newPlot(plot, traces, layout(own, palette()), { displayModeBar: false, responsive: true });
  for (const event of ["plotly_hover", "plotly_click"]) {
    plot.on(event, ({ points }) => { readout.textContent = points[0].customdata; });
  }
  return { plot, readout };
}

export function clear(box) {
  for (const plot of box.querySelectorAll(".lt-chart")) Plotly.purge(plot);
  box.replaceChildren();
}
