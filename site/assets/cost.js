// One chart and one table, both of the chosen score and the chosen cost.
import { GLYPHS, MOST_SERIES, clear, figure, onThemeChange, palette, style, trace } from "./charts.js";
import { controls, element, find, offer, pageOf, state } from "./page.js";
import { arrange } from "./tables.js";

const LONGEST_LABEL = 24;

const short = (name) => (name.length > LONGEST_LABEL ? `${name.slice(0, 11)}…${name.slice(-12)}` : name);

function pointOf({ name, score, text, costs }, kind, chart) {
  const words = `${name}: ${text[0]} (${text[1]}), for ${costs[kind].text}`;
  return { name, x: costs[kind].value || chart.zero, score, words };
}

/** A family is named once, at the end of its line. */
function labelOf(name, chart) {
  const [family, members] = Object.entries(chart.families).find(([, names]) => names.includes(name)) ?? [name, [name]];
  return members.at(-1) === name ? short(family) : "";
}

/** Names beside the points, the front's first, leaving out any that would cover a name or a point. */
function labels(points, chart, width) {
  const scale = chart.log ? Math.log10 : (x) => x;
  const xs = points.map(({ x }) => scale(x));
  const left = chart.log ? Math.min(...xs) : 0;
  const ends = points.flatMap(({ score }) => [score.low ?? score.value, score.high ?? score.value]);
  const [bottom, top] = [Math.min(...ends), Math.max(...ends)];
  const across = width - 110;
  const spots = points.map(({ x, score }) => ({ x: (across * (scale(x) - left)) / (Math.max(...xs) - left || 1), y: (320 * (score.value - bottom)) / (top - bottom || 1) }));
  const boxes = spots.map(({ x, y }) => ({ from: x - 4, to: x + 4, y }));
  const order = [...points.keys()].sort((a, b) => chart.front.includes(points[b].name) - chart.front.includes(points[a].name));
  return order.flatMap((at) => {
    const [{ x, y }, text] = [spots[at], labelOf(points[at].name, chart)];
    if (!text) return [];
    for (const [side, lift] of [[1, 11], [-1, 11], [1, -11], [-1, -11]]) {
      const [from, to] = [x + 6 * side, x + side * (6 + 6.3 * text.length)].sort((a, b) => a - b);
      const covers = (box) => box.from < to && from < box.to && Math.abs(box.y - y - lift) < 11;
      if (from < 0 || to > across + 20 || boxes.some((box, other) => other !== at && covers(box))) continue;
      boxes.push({ from, to, y: y + lift });
      const anchor = { xanchor: side < 0 ? "right" : "left", xshift: 5 * side, yshift: lift };
      return [{ text, x: scale(points[at].x), y: points[at].score.value, showarrow: false, borderpad: 0, font: { size: 11 }, ...anchor }];
    }
    return [];
  });
}

function scatter(view, chart, points, title) {
  return (colours, width) => {
    const named = (names) => names.map((name) => points.get(name));
    const families = Object.entries(chart.families);
    const apart = new Set([...chart.front, ...families.flatMap(([, names]) => names)]);
    const traces = [
      trace("other entries", named(chart.drawn.filter((name) => !apart.has(name))), colours.line,
        { mode: "markers", marker: { color: colours.ink, symbol: "circle-open", size: 7 } }),
      trace("front", named(chart.front), colours.line,
        { mode: "lines+markers", line: { shape: "hv", width: 1, color: colours.ink }, marker: { color: colours.ink, symbol: "diamond-open", size: 13 } }),
      ...families.map(([family, names], slot) =>
        trace(family, named(names), colours.line, { mode: "lines+markers", ...style(slot, colours) })),
    ];
    const ticks = { tickvals: chart.ticks.map(([x]) => x), ticktext: chart.ticks.map(([, text]) => text) };
    return {
      traces: traces.filter(({ x }) => x.length),
      height: 420,
      annotations: labels([...points.values()], chart, width),
      xaxis: { title, ...ticks, ...(chart.log ? { type: "log" } : { rangemode: "tozero" }) },
      yaxis: { title: view.score, rangemode: "normal" },
    };
  };
}

function tableRow({ name, control, score, text, costs }, kind, chart) {
  const cell = (tag, sort, ...children) => {
    const made = element(tag, tag === "th" ? { scope: "row" } : {}, ...children);
    if (sort !== undefined) made.dataset.sort = sort;
    return made;
  };
  const [cost, isFront] = [costs[kind], chart.front.includes(name)];
  const row = element("tr", {},
    cell("th", name, element("a", { href: pageOf(name) }, name), ...(control ? [" ", element("span", { className: "lt-mark" }, "control")] : [])),
    cell("td", score.value, element("b", {}, text[0]), " ", element("small", {}, text[1])),
    cell("td", cost && !cost.given ? cost.value : undefined, cost?.text ?? "not given"),
    cell("td", Number(isFront), isFront ? "◇ yes" : ""),
  );
  row.dataset.name = name;
  return row;
}

function showLeftOut(view, kind) {
  const reasons = [
    ["they do not give this cost", view.rows.filter(({ costs }) => !costs[kind]).map(({ name }) => name)],
    ["they give it for only some questions", view.rows.filter(({ costs }) => costs[kind]?.given).map(({ name, costs }) => `${name} (${costs[kind].given})`)],
    ["they lack a task, and costs compare only over the same tasks", view.lacking],
  ];
  find(".lt-left-out").replaceChildren(...reasons.filter(([, names]) => names.length).map(([reason, names]) =>
    element("li", {}, element("details", { open: names.length <= 8 },
      element("summary", {}, `${names.length} not drawn: ${reason}.`), names.join(", ")))));
}

function legend(chart) {
  return element("p", { className: "lt-legend lt-small" }, ...Object.keys(chart.families).map((family, slot) => {
    const glyph = element("span", { ariaHidden: true }, GLYPHS[slot % MOST_SERIES]);
    glyph.style.color = palette().series[slot % MOST_SERIES];
    return element("span", {}, glyph, ` ${family}`);
  }));
}

/** Pointing at a row rings its mark, which may lie under others. */
function link(rows, points, { plot, readout }) {
  for (const row of rows.filter(({ dataset }) => points.has(dataset.name))) {
    const { x, score, words } = points.get(row.dataset.name);
    const ring = { type: "circle", xsizemode: "pixel", ysizemode: "pixel", xanchor: x, yanchor: score.value, x0: -10, x1: 10, y0: -10, y1: 10, line: { color: palette().warn } };
    for (const event of ["pointerenter", "focusin"]) {
      row.addEventListener(event, () => {
        readout.textContent = words;
        Plotly.relayout(plot, { shapes: [ring] });
      });
    }
  }
}

onThemeChange(controls(async (form, get, reveal) => {
  const [views] = await get("cost.json");
  const tasks = Object.keys(views).sort((a, b) => (b === "") - (a === ""));
  const task = offer(form.task, tasks.map((name) => [name, name || "Overall"]), tasks.find((name) => views[name].rows.length && !views[""].rows.length));
  const view = views[task];
  // At first: the budget where a method has several, else the cost that most entries give.
  const most = Object.keys(view.charts).toSorted((a, b) => view.charts[b].drawn.length - view.charts[a].drawn.length)[0];
  if (!Object.hasOwn(view.charts, state("cost"))) form.cost.value = Object.keys(view.charts.budget.families).length ? "budget" : most;
  const [kind, [option]] = [form.cost.value, form.cost.selectedOptions];
  const chart = view.charts[kind];

  const rows = view.rows.map((row) => tableRow(row, kind, chart));
  find("[data-key=score] button").textContent = view.score[0].toUpperCase() + view.score.slice(1);
  find("[data-key=cost] button").textContent = option.text;
  arrange(find(".lt-costs"), rows);
  showLeftOut(view, kind);
  reveal();
  const box = find(".lt-charts");
  clear(box);
  if (!chart.drawn.length) return "No entry here gives this cost for every question.";
  const points = new Map(view.rows.filter(({ name }) => chart.drawn.includes(name)).map((row) => [row.name, pointOf(row, kind, chart)]));
  const drawing = figure(box, `cost-${kind}`, option.dataset.about, scatter(view, chart, points, option.text.toLowerCase()));
  box.append(legend(chart));
  link(rows, points, await drawing);
}));
