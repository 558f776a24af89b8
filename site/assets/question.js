// One question as a card: its reference, and one or more submissions' answers.
import { element, number } from "./page.js";

/** `answered` holds a [name, {answers, scores}] pair for each submission. */
export function card(questions, at, answered) {
  const { id, text, shown, distance } = questions[at];
  const field = (label, value) => [element("dt", {}, ...label), element("dd", { dir: "auto" }, value)];
  return element("article", {},
    element("h3", { dir: "auto" }, text),
    element("small", {}, distance === null ? id : `${id} · ${distance.toLocaleString("en")} tokens back`),
    element("dl", {},
      ...shown.flatMap(([label, value]) => field([label], value)),
      ...answered.flatMap(([name, their]) => field([`${name} `, element("b", {}, number(their.scores[at]))], their.answers[at].trim() || element("small", {}, "(empty)"))),
    ),
  );
}
