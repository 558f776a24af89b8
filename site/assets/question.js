// Questions as cards: the references, and one or more submissions' answers.
import { element, find, fromRoot, number, offer } from "./page.js";

const AT_ONCE = 20;

/** What a page needs of one task: its questions, and each of some entries' answers. */
export async function loadTask(get, index, task, names) {
  const files = names.flatMap((name) => [`answers/${name}/${task}.json`, `answers/${name}/${task}.bin`]);
  const [asked, ...parts] = await get(`questions/${task}.json`, ...files);
  const answered = names.map((name, at) =>
    ({ ...index.entries.find((entry) => entry.name === name), ...parts[2 * at], texts: parts[2 * at + 1] }));
  return { ...asked, answered, notes: index.notes };
}

/** Offer a task's slices, and return the places of the chosen one's questions. */
export function offerSlices(select, { questions, slices }) {
  const slice = offer(select, [["", "All"], ...Object.entries(slices).map(([key, { label }]) => [key, label])]);
  return slice ? slices[slice].members : [...questions.keys()];
}

function answer({ texts, scores, notes, file }, at, meanings) {
  const [text, line] = Array.isArray(texts[at]) ? texts[at] : [texts[at]];
  const asides = [];
  if (line) {
    const place = `line ${line} of its predictions`;
    asides.push(["Shortened here. The rest is on ", file ? element("a", { href: `${fromRoot(file)}#L${line}` }, place) : place, "."]);
  }
  if (notes[at]) asides.push([`Noted “${notes[at]}”`, Object.hasOwn(meanings, notes[at]) ? `: such replies ${meanings[notes[at]]}.` : "."]);
  if (scores[at] < 0) asides.push(["Under 0: it fits other questions better than this one, or claims more false facts than true. Only a task’s score is kept from 0 to 100."]);
  if (scores[at] > 100) asides.push(["Over 100: it fits other questions less than the reference does. Only a task’s score is kept from 0 to 100."]);
  const said = text.trim() ? element("div", { dir: "auto" }, text.trim() + (line ? "…" : "")) : element("small", {}, "(empty)");
  return [said, ...asides.map((words) => element("small", { className: "lt-aside" }, ...words))];
}

function card({ questions, answered, notes }, at) {
  const { id, text, shown, distance } = questions[at];
  const field = (label, value) => [element("dt", {}, ...label), element("dd", {}, ...value)];
  const listed = (items) => element("ul", { className: "lt-list" }, ...items.map((item) => element("li", { dir: "auto" }, item)));
  return element("article", {},
    element("h3", { dir: "auto" }, text),
    element("small", {}, distance === null ? id : `${id} · ${distance.toLocaleString("en")} tokens back`),
    element("dl", {},
      ...shown.flatMap(([label, items]) => field([label], [listed(items)])),
      ...answered.flatMap((entry, side) => field([`${answered[1] ? `${"AB"[side]}: ` : ""}${entry.name} `, element("b", {}, number(entry.scores[at]))], answer(entry, at, notes))),
    ),
  );
}

export function showCards(task, places) {
  const [list, more] = [find(".lt-examples"), find(".lt-more")];
  more.onclick = () => {
    list.append(...places.slice(list.children.length, list.children.length + AT_ONCE).map((at) => card(task, at)));
    more.hidden = list.children.length === places.length;
  };
  list.replaceChildren();
  more.onclick();
}
