import { capitalised, outcomeOf } from "./outcomes.js";
import { controls, count, find, offer, offerSubmissions } from "./page.js";
import { loadTask, offerFilters, offerSlices, showCards, showSides } from "./question.js";

function filters(task, asked) {
  const [{ scores }] = task.answered;
  const being = (outcome) => asked.filter((at) => outcomeOf(task, scores[at]) === outcome);
  const rising = asked.filter((at) => scores[at] !== null).sort((a, b) => scores[a] - scores[b]);
  const others = task.outcomes
    ? Object.entries({ full: "high", part: "middle", none: "low" }).map(([value, outcome]) => [value, capitalised(task.outcomes[outcome]), being(outcome)])
    : [["high", "Best first", rising.toReversed()], ["low", "Worst first", rising]];
  return [["", "All", asked], ...others];
}

controls(async (form, get) => {
  const [index] = await get("index.json");
  const [name] = offerSubmissions([[form.submission, index.entries.map((entry) => entry.name)]]);
  const task = await loadTask(get, index, offer(form.task, index.entries.find((entry) => entry.name === name).tasks), [name]);
  const matching = offerFilters(form.score, filters(task, offerSlices(form.slice, task)));
  showSides(task);
  showCards(task, matching);
  find(".lt-count").textContent = `${count(matching.length)} of ${count(task.questions.length)} questions match.`;
});
