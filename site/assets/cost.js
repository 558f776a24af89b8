// One chart and one table, both of the chosen score and the chosen cost.
import { clear, figure, glyph, onThemeChange } from "./charts.js";
import { caveatOf, controls, element, find, findAll, labelOf, markOf, offer, pageOf, remember, state } from "./page.js";
import { scatter } from "./scatter.js";
import { arrange } from "./tables.js";

/** How much a chart has to show: lines count most, then a front, then marks. The first of equals is taken. */
const interest = ({ families, front, drawn }) => (families.length ? 1e6 * families.length : 1e3 * Math.sign(front.length) + drawn.length);
const best = (names, worth) => names.reduce((kept, name) => (worth(name) > worth(kept) ? name : kept));
/** Methods at one budget may read different shares, so what was measured goes before what was set. */
const bestCost = ({ charts }) => (charts.keys_read.families.length ? "keys_read" : best(Object.keys(charts), (kind) => interest(charts[kind])));
const bestChart = (view) => view.charts[bestCost(view)];

const rowsIn = (count) => `${count} ${count === 1 ? "row" : "rows"}`;

function pointsOf(view, kind) {
  const { drawn, axis } = view.charts[kind];
  const rows = new Map(view.rows.map((row) => [row.name, row]));
  return new Map(drawn.map((name, at) => {
    const { score, text, costs, about, caveat } = rows.get(name);
    const words = `${labelOf(name)}: ${text[0]} (${text[1]})${about && ` with ${about}`}, for ${costs[kind].text}${caveat ? `. ${caveat}` : ""}`;
    return [name, { x: axis.places[at], score, words }];
  }));
}

function tableRow({ name, mark, about, caveat, control, fails_control: failsControl, score, text, costs, loss }, kind, chart) {
  const cell = (tag, sort, ...children) => {
    const made = element(tag, tag === "th" ? { scope: "row" } : {}, ...children);
    if (sort !== undefined) made.dataset.sort = sort;
    return made;
  };
  const [cost, isFront] = [costs[kind], chart.front.includes(name)];
  const below = element("abbr", { className: "lt-below", title: "Not significantly above the control" }, "‡");
  const row = element("tr", {},
    cell("th", name, element("a", { href: pageOf(name) }, name), ...(control ? [" ", element("span", { className: "lt-mark" }, "control")] : []), " ", markOf({ mark }),
      element("small", { className: "lt-about", dir: "auto" }, about), ...caveatOf({ caveat })),
    cell("td", score.value, element("b", {}, text[0]), ...(failsControl ? [" ", below] : []), " ", element("small", {}, text[1])),
    cell("td", cost && !cost.given ? cost.value : undefined, cost?.text ?? "not given"),
    cell("td", Number(isFront), isFront ? "◇ yes" : ""),
    cell("td", loss?.value, ...(loss ? [element("b", {}, loss.text[0]), " ", element("small", {}, loss.text[1]), " ", element("small", {}, loss.text[2])] : [])),
  );
  row.dataset.name = name;
  return row;
}

function showLeftOut(view, kind) {
  const reasons = [
    ["this cost is not given", view.rows.filter(({ costs }) => !costs[kind]).map(({ name }) => name)],
    ["this cost is complete for only some questions, as when a memory’s own calls are not counted", view.rows.filter(({ costs }) => costs[kind]?.given).map(({ name, costs }) => `${name} (${costs[kind].given})`)],
    ["a task is missing, and costs compare only over the same tasks", view.lacking],
    ["the data has changed since, so there is no score", view.stale],
  ];
  find(".lt-left-out").replaceChildren(...reasons.filter(([, names]) => names.length).map(([reason, names]) =>
    element("li", {}, element("details", { open: names.length <= 8 },
      element("summary", {}, `Not plotted (${rowsIn(names.length)}), because ${reason}.`), names.join(", ")))));
}

/** What this chart lacks, and where there is more to see. */
function showHints(views, task, kind) {
  const [chart, hints] = [views[task].charts[kind], []];
  if (!chart.drawn.length) hints.push("No entry here gives this cost for every question. ");
  else if (!chart.front.length) hints.push("There is no front, since no entry that is drawn is significantly above the control. ");
  const other = best(Object.keys(views), (name) => interest(bestChart(views[name])));
  if (!chart.families.length && bestChart(views[other]).families.length) {
    const href = `?${new URLSearchParams({ task: other || "overall", cost: bestCost(views[other]) })}`;
    hints.push("Methods at several budgets are drawn for the ", element("a", { href }, views[other].score), ".");
  }
  find(".lt-hints").replaceChildren(...hints);
}

/** A family stands out while its button is pointed at or has the focus. A press keeps it so, and
 * leaves only its rows in the table. Pointing at a row rings its mark, which may lie under others. */
function connect(chart, rows, points, picked, drawing) {
  const membersOf = (family) => chart.families.find(([name]) => name === family)?.[1];
  const familyOf = (entry) => chart.families.find(([, members]) => members.includes(entry))?.[0];
  async function pick(family, entry) {
    Object.assign(picked, { family: family ?? state("family"), entry });
    const drawn = await drawing;
    if (!drawn?.plot.isConnected) return;
    drawn.readout.textContent = points.get(entry)?.words ?? (entry ? `${entry} is not drawn.` : "");
    drawn.draw();
  }
  function whilePointedAt(part, family, entry) {
    for (const event of ["pointerenter", "focusin"]) part.addEventListener(event, () => pick(family, entry));
    part.addEventListener("focusout", () => pick());
    part.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && pick());
  }
  function showKept() {
    for (const button of findAll(".lt-legend button")) button.ariaPressed = button.value === state("family");
    for (const row of rows) row.hidden = membersOf(state("family"))?.includes(row.dataset.name) === false;
  }

  find(".lt-legend").replaceChildren(...chart.families.map(([family], slot) => {
    const button = element("button", { type: "button", value: family }, glyph(slot), ` ${family}`);
    whilePointedAt(button, family);
    button.onclick = () => {
      remember({ family: state("family") === family ? "" : family });
      showKept();
      pick();
    };
    return button;
  }));
  for (const row of rows) whilePointedAt(row, familyOf(row.dataset.name), row.dataset.name);
  showKept();
}

const COSTS = [...find("select[name=cost]").options].map(({ value, text, dataset }) => ({ kind: value, title: text, about: dataset.about }));

onThemeChange(controls(async (form, get) => {
  const [views] = await get("cost.json");
  const tasks = Object.keys(views).sort((a, b) => (b === "") - (a === ""));
  // A link that names only a cost is to the overall score.
  const opening = state("cost") ? tasks[0] : best(tasks, (name) => interest(bestChart(views[name])));
  offer(form.task, tasks.map((name) => [name || "overall", name || "Overall"]), opening || "overall");
  const task = tasks[form.task.selectedIndex];
  form.task.parentElement.hidden = tasks.length < 2;
  remember({ task: form.task.value });
  const view = views[task];
  const kind = offer(form.cost, COSTS.map((cost) => [cost.kind, `${cost.title} (${rowsIn(view.charts[cost.kind].drawn.length)})`]), bestCost(view));
  remember({ cost: kind });
  const [chart, { title, about }] = [view.charts[kind], COSTS.find((cost) => cost.kind === kind)];

  const rows = view.rows.map((row) => tableRow(row, kind, chart));
  find("[data-key=score] button").textContent = view.score[0].toUpperCase() + view.score.slice(1);
  find("[data-key=cost] button").textContent = title;
  find(".lt-costs").classList.toggle("lt-no-front", !chart.front.length);
  arrange(find(".lt-costs"), rows);
  showLeftOut(view, kind);
  showHints(views, task, kind);
  const has = { families: chart.families.length, breaks: chart.axis.breaks.length, losses: view.rows.some(({ loss }) => loss) };
  for (const sentence of findAll("[data-if]")) sentence.hidden = !has[sentence.dataset.if];
  find(".lt-costs").classList.toggle("lt-no-losses", !has.losses);

  const [box, points, picked] = [find(".lt-charts"), pointsOf(view, kind), { family: state("family") }];
  clear(box);
  box.hidden = !points.size;
  const drawing = points.size ? figure(box, `cost-${kind}`, about, scatter(view, chart, points, title.toLowerCase(), picked)) : undefined;
  connect(chart, rows, points, picked, drawing);
}));
