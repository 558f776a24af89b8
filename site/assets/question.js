// Questions as cards: the references, and one or more submissions' answers.
import { aboutOutcomes, outcomeOf } from "./outcomes.js";
import { caveatOf, count, element, find, fromRoot, labelOf, markOf, number, offer, pageOf } from "./page.js";

const AT_ONCE = 20;

/** What a page needs of one task: its questions, and each of some entries' answers. */
export async function loadTask(get, index, task, names) {
  const files = names.flatMap((name) => [`answers/${name}/${task}.json`, `answers/${name}/${task}.bin`]);
  const [asked, ...parts] = await get(`questions/${task}.json`, ...files);
  const answered = names.map((name, at) =>
    ({ ...index.entries.find((entry) => entry.name === name), ...parts[2 * at], texts: parts[2 * at + 1] }));
  return { ...asked, ...index.tasks[task], answered, notes: index.notes };
}

/** Offer a task's slices, and return the places of the chosen one's questions. */
export function offerSlices(select, { questions, slices }) {
  const slice = offer(select, [["", "All"], ...Object.entries(slices).map(([key, { label }]) => [key, label])]);
  return slice ? slices[slice].members : [...questions.keys()];
}

/** Offer some filters, each with its count, and return the places that the chosen one keeps.
 * A filter is a value, a label and the places of its questions. */
export function offerFilters(select, filters) {
  const chosen = offer(select, filters.map(([value, label, kept]) => [value, `${label} (${count(kept.length)})`]));
  return filters.find(([value]) => value === chosen)[2];
}

function answer({ texts, notes, file }, at, meanings) {
  const [text, line, graded] = Array.isArray(texts[at]) ? texts[at] : [texts[at]];
  const asides = [];
  if (line) {
    const place = `line ${line} of its predictions`;
    asides.push(["Shortened here. The rest is on ", file ? element("a", { href: `${fromRoot(file)}#L${line}` }, place) : place, "."]);
  }
  if (notes[at]) asides.push([`Noted “${notes[at]}”`, Object.hasOwn(meanings, notes[at]) ? `: such replies ${meanings[notes[at]]}.` : "."]);
  const said = text.trim() ? element("div", { dir: "auto" }, text.trim() + (line ? "…" : "")) : element("small", {}, notes[at] === "reasoning-only" ? "(only reasoning)" : "(empty)");
  const marked = graded ? [element("div", { className: "lt-graded", dir: "auto" }, element("small", {}, "Graded: "), element("mark", {}, graded))] : [];
  return [...marked, said, ...asides.map((words) => element("small", { className: "lt-aside" }, ...words))];
}

function scoreOf(task, score) {
  if (score === null) return [element("span", { className: "lt-mark" }, "not scored")];
  const outcome = outcomeOf(task, score);
  const mark = element("span", { className: "lt-mark" }, task.outcomes?.[outcome] ?? "");
  mark.dataset.outcome = outcome;
  return [element("b", {}, number(score)), ...(outcome ? [" ", mark] : [])];
}

/** A mark for each entry that gets this fact of the question wrong. */
function misjudging(answered, at, fact) {
  return answered.flatMap(({ texts }, side) => {
    const isWrong = Array.isArray(texts[at]) && texts[at][3]?.includes(fact);
    const words = answered[1] ? `${"AB"[side]} misjudged it` : "misjudged";
    return isWrong ? [" ", element("span", { className: "lt-mark lt-warn lt-misjudged" }, words)] : [];
  });
}

function card(task, at) {
  const { questions, answered, notes } = task;
  const { id, text, shown, distance } = questions[at];
  const field = (label, value) => [element("dt", {}, ...label), element("dd", {}, ...value)];
  const listed = (items, marks) => element("ul", { className: "lt-list" }, ...items.map((item, place) => element("li", { dir: "auto" }, item, ...marks(place + 1))));
  return element("article", {},
    element("h3", { dir: "auto" }, text),
    element("small", {}, distance === null ? id : `${id} · ${count(distance)} tokens back`),
    element("dl", {},
      ...shown.flatMap(([label, items]) => field([label], [listed(items, (fact) => (label === "Facts" ? misjudging(answered, at, fact) : []))])),
      ...answered.flatMap((entry, side) => field([`${answered[1] ? `${"AB"[side]}: ` : ""}${labelOf(entry.name)} `, ...scoreOf(task, entry.scores[at])], answer(entry, at, notes))),
    ),
  );
}

/** Link to each entry, and say who ran it and how. */
export function showSides({ answered }) {
  find(".lt-sides").replaceChildren(...answered.map((entry, side) => {
    const setup = entry.setup ? `Setup: ${entry.setup}.` : "Its setup is not stated.";
    const runner = setup.includes(`run by ${entry.runner}`) ? "" : `Run by ${entry.runner}. `;
    const about = ` ${runner}${setup} ${entry.rerun ?? ""}`;
    const link = element("a", { href: pageOf(entry.name) }, entry.name);
    return element("li", {}, answered[1] ? `${"AB"[side]}: ` : "", link, " ", markOf(entry), element("bdi", {}, about), ...caveatOf(entry));
  }));
}

export function showCards(task, places) {
  const [list, more] = [find(".lt-examples"), find(".lt-more")];
  more.onclick = () => {
    list.append(...places.slice(list.children.length, list.children.length + AT_ONCE).map((at) => card(task, at)));
    more.hidden = list.children.length === places.length;
  };
  find(".lt-outcomes").textContent = aboutOutcomes(task);
  list.replaceChildren();
  more.onclick();
}
