// The cost page's chart: a mark for each entry, a line for each family, and the front.
import { level, rule, style, ticksOf, trace, upright } from "./charts.js";
import { labelOf, number } from "./page.js";

const LONGEST_LABEL = 24;
const LETTER_PX = 6.3;
const LINE_PX = 12;
const MARGINS_PX = { across: 130, down: 100 };

const short = (name) => (name.length > LONGEST_LABEL ? `${name.slice(0, 11)}…${name.slice(-12)}` : name);

/** Put each label beside one of its points, where it covers no other label and no other mark is nearer.
 * A place with no other mark close by goes first. A label with no such place is left out. */
function placed(labels, points, inSight, log, size) {
  const scale = log ? Math.log10 : (x) => x;
  const xs = points.map(({ x }) => scale(x));
  const ys = points.flatMap(({ score }) => [score.low ?? score.value, score.high ?? score.value]);
  const [left, right, bottom, top] = [log ? Math.min(...xs) : 0, Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  const [across, down] = [size.width - MARGINS_PX.across, size.height - MARGINS_PX.down];
  const spotOf = ({ x, score }) => [(across * (scale(x) - left)) / (right - left || 1), (down * (score.value - bottom)) / (top - bottom || 1)];
  const distance = (box, [x, y]) => Math.hypot(Math.max(box.from - x, x - box.to, 0), Math.max(Math.abs(box.y - y) - LINE_PX / 2, 0));
  const taken = [];

  return labels.flatMap(({ text, beside, color }) => {
    const others = inSight.filter((point) => !beside.includes(point)).map(spotOf);
    for (const clearance of [2.5, 1]) {
      for (const point of beside) {
        const [x, y] = spotOf(point);
        const away = point === beside[0] ? 1 : -1; // The side on which its own line does not go on.
        for (const [side, lift] of [[away, 11], [-away, 11], [away, -11], [-away, -11]]) {
          const [from, to] = [x + 6 * side, x + side * (6 + LETTER_PX * text.length)].sort((a, b) => a - b);
          const box = { from, to, y: y + lift };
          const covers = (other) => other.from < to && from < other.to && Math.abs(other.y - box.y) < LINE_PX;
          const isNear = (spot) => distance(box, spot) < clearance * distance(box, [x, y]);
          if (from < 0 || to > across + 20 || taken.some(covers) || others.some(isNear)) continue;
          taken.push(box);
          const anchor = { xanchor: side < 0 ? "right" : "left", xshift: 5 * side, yshift: lift };
          return [{ text, x: scale(point.x), y: point.score.value, showarrow: false, borderpad: 0, font: { size: 11, color }, ...anchor }];
        }
      }
    }
    return [];
  });
}

function ring({ x, score }, color) {
  const around = { xsizemode: "pixel", ysizemode: "pixel", x0: -11, x1: 11, y0: -11, y1: 11 };
  return { type: "circle", name: "ring", xanchor: x, yanchor: score.value, line: { color }, ...around };
}

/** `picked.family` names the line that stands out, and `picked.entry` the mark that is ringed. */
export function scatter(view, chart, points, title, picked) {
  return (colours, size) => {
    const named = (names) => names.map((name) => points.get(name));
    const caution = (names) => (names.some((name) => chart.partial.includes(name)) ? " (partial)" : "");
    const families = chart.families.map(([name, members], slot) => ({ name, caution: caution(members), points: named(members), look: style(slot, colours) }));
    const inFamily = new Set(chart.families.flatMap(([, members]) => members));
    const alone = chart.drawn.filter((name) => !inFamily.has(name));
    const chosen = families.find(({ name }) => name === picked.family);
    const opacity = (family) => (!chosen || family === chosen ? 1 : 0.15);
    const traces = [
      trace("other entries", named(alone), colours.line,
        { mode: "markers", opacity: opacity(), marker: { color: colours.ink, symbol: "circle-open", size: 7 } }),
      trace("front", named(chart.front), "transparent",
        { mode: "lines+markers", opacity: opacity(), line: { shape: "hv", width: 1, color: colours.ink }, marker: { color: colours.ink, symbol: "diamond-open", size: 15 } }),
      ...families.map((family) => trace(family.name + family.caution, family.points, family === chosen ? family.look.line.color : colours.line,
        { mode: "lines+markers", opacity: opacity(family), ...family.look })),
    ];

    const labels = [
      ...(chosen ? [chosen] : families).map(({ name, caution: said, points: own, look }) => ({ text: short(name) + said, beside: own.toReversed(), color: look.line.color })),
      ...(chosen ? [] : alone).toSorted((a, b) => chart.front.includes(b) - chart.front.includes(a))
        .map((name) => ({ text: labelOf(name).replace(name, short(name)), beside: named([name]), color: colours.ink })),
    ];
    const shapes = chart.axis.breaks.map((x) => rule("", upright(x), colours.ink, "dot"));
    if (view.control !== null) shapes.push(rule(`control ${number(view.control)}`, level(view.control), colours.warn, "dot"));
    if (points.has(picked.entry)) shapes.push(ring(points.get(picked.entry), colours.warn));
    return {
      traces: traces.filter(({ x }) => x.length),
      shapes,
      annotations: placed(labels, [...points.values()], chosen?.points ?? [...points.values()], chart.axis.log, size),
      xaxis: { title, ...ticksOf(chart.axis), ...(chart.axis.log ? { type: "log" } : { rangemode: "tozero" }) },
      yaxis: { title: view.score, rangemode: "normal" },
    };
  };
}
