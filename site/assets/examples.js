import { controls, find, offer, offerSubmissions } from "./page.js";
import { loadTask, offerSlices, showCards } from "./question.js";

const SCORES = {
  "": () => true,
  none: (score) => score <= 0,
  low: (score) => score < 50,
  high: (score) => score >= 50,
  full: (score) => score >= 100,
};

controls(async (form, get) => {
  const [index] = await get("index.json");
  const [name] = offerSubmissions([[form.submission, index.entries.map((entry) => entry.name)]]);
  const task = await loadTask(get, index, offer(form.task, index.entries.find((entry) => entry.name === name).tasks), [name]);
  const matching = offerSlices(form.slice, task).filter((at) => SCORES[form.score.value](task.answered[0].scores[at]));
  showCards(task, matching);
  find(".lt-count").textContent = `${matching.length.toLocaleString("en")} of ${task.questions.length.toLocaleString("en")} questions match.`;
});
