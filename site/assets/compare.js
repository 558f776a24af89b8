import { difference, overall, valueOf } from "./bootstrap.js";
import { isBetter, outcomeOf } from "./outcomes.js";
import { Message, controls, count, element, find, number, offer, offerSubmissions, pValue, state } from "./page.js";
import { loadTask, offerFilters, offerSlices, showCards, showSides } from "./question.js";

function row([[label, metric], { value, low, high, p }, ...scores], widest) {
  const bar = element("i", { className: "lt-bar lt-signed" });
  for (const [name, end] of Object.entries({ v: value, l: low ?? value, h: high ?? value })) {
    bar.style.setProperty(`--${name}`, `${50 + (50 * end) / widest}%`);
  }
  const interval = low === null ? "no interval" : `${number(low, true)} to ${number(high, true)}`;
  const cell = element("td", {}, element("b", {}, number(value, true)), " ", element("small", {}, interval), bar);
  Object.assign(cell.dataset, { value, low, high });
  const reading = low > 0 ? "A is ahead" : high < 0 ? "B is ahead" : "no significant difference";
  return element("tr", {},
    element("th", { scope: "row" }, label, " ", element("small", { className: "lt-about" }, metric)),
    cell,
    ...[pValue(p), reading, ...scores.map((score) => number(score))].map((text) => element("td", {}, text)),
  );
}

function differences(index, tasks, ours, theirs) {
  const rows = tasks.map((task) =>
    [[task, index.tasks[task].headline], difference(ours[task], theirs[task], index.tasks[task].seed, index.resamples), valueOf(ours[task]), valueOf(theirs[task])]);
  if (tasks.length === index.suiteTasks && tasks.length > 1) {
    const mean = (at) => rows.reduce((total, each) => total + each[at], 0) / rows.length;
    rows.unshift([["Overall", "mean of the tasks"], overall(rows.map(([, each]) => each)), mean(2), mean(3)]);
  }
  const widest = Math.max(1, ...rows.flatMap(([, { value, low, high }]) => [value, low, high].map(Math.abs)));
  return rows.map((each) => row(each, widest));
}

function showQuestions(form, task) {
  const [a, b] = task.answered;
  const asked = offerSlices(form.slice, task);
  const being = (entry, outcome, among = asked) => among.filter((at) => outcomeOf(task, entry.scores[at]) === outcome);
  const both = (ours, theirs) => being(b, theirs, being(a, ours));
  const [wins, losses] = [[a, b], [b, a]].map(([{ scores: ours }, { scores: theirs }]) =>
    asked.filter((at) => isBetter(task, ours[at], theirs[at])).sort((x, y) => ours[y] - theirs[y] - (ours[x] - theirs[x])));
  const { high, low } = task.outcomes ?? {};
  const byOutcome = [
    ["only-a", `A: ${high}, B: ${low}`, both("high", "low")],
    ["only-b", `B: ${high}, A: ${low}`, both("low", "high")],
    ["both", `Both: ${high}`, both("high", "high")],
    ["neither", `Both: ${low}`, both("low", "low")],
  ];
  const byScore = [["", "Where they differ", [...wins, ...losses]], ["a", "A does better", wins], ["b", "B does better", losses]];
  showCards(task, offerFilters(form.side, task.outcomes ? [...byScore, ...byOutcome] : byScore));

  const tally = (entry) => `${count(being(entry, "high").length)} marked “${high}” and ${count(being(entry, "low").length)} “${low}”`;
  const tallies = task.outcomes ? ` A has ${tally(a)}, and B has ${tally(b)}.` : "";
  find(".lt-count").textContent = `Of ${count(asked.length)} questions, A does better on ${count(wins.length)} and B on ${count(losses.length)}.${tallies}`;
}

function showCaution([a, b]) {
  const why = a.setup && b.setup ? "They differ in how they were run" : "They do not both state their reader and prompt";
  const caution = find(".lt-caution");
  caution.hidden = Boolean(a.shared_setup) && a.shared_setup === b.shared_setup;
  caution.textContent = `${why}, so the gap may not come from their methods alone.`;
}

let shownPair;

controls(async (form, get) => {
  const [index] = await get("index.json");
  const names = index.entries.map(({ name }) => name);
  const ranked = [...index.entries.filter(({ control }) => !control).map(({ name }) => name), ...names];
  const first = state("a") || ranked.find((name) => name !== state("b"));
  const [a, b] = offerSubmissions([[form.a, names, first], [form.b, names, ranked.find((name) => name !== first)]]);
  if (a === b) throw new Message("Choose two different submissions.");
  const [ours, theirs] = await get(`sums/${a}.json`, `sums/${b}.json`);
  const tasks = Object.keys(index.tasks).filter((task) => [ours, theirs].every((sums) => Object.hasOwn(sums, task)));
  if (!tasks.length) throw new Message("These two share no task that both answer whole.");
  const task = await loadTask(get, index, offer(form.task, tasks), [a, b]);
  if (shownPair !== `${a}/${b}`) find("tbody").replaceChildren(...differences(index, tasks, ours, theirs));
  shownPair = `${a}/${b}`;
  showSides(task);
  showCaution(task.answered);
  showQuestions(form, task);
});
