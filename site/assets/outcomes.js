// What an answer is called, by its score. The task's type gives the words and their limits, since only
// an exact metric knows that an answer is right or wrong.

const LEAST_GAP = 10;
const DECLINING = " Declining an unanswerable question is right, but it adds nothing to the task’s score.";

/** "high", "middle" or "low". It is "" with no score, or in a task whose answers can only score more or less. */
export function outcomeOf({ outcomes }, score) {
  if (!outcomes || score === null) return "";
  return score >= outcomes.high_from ? "high" : score < outcomes.low_under ? "low" : "middle";
}

export const capitalised = (words) => words[0].toUpperCase() + words.slice(1);

/** One right answer is no better than another, nor is one wrong answer. */
export function isBetter(task, ours, theirs) {
  const outcome = outcomeOf(task, ours);
  const areAlike = ["high", "low"].includes(outcome) && outcome === outcomeOf(task, theirs);
  return ours !== null && theirs !== null && ours - theirs >= LEAST_GAP && !areAlike;
}

export function aboutOutcomes({ outcomes, answered, headline }) {
  const own = !outcomes
    ? "An answer in this task is not simply right or wrong. It scores more or less."
    : outcomes.high_from < 100
      ? `This metric mostly counts the words that an answer shares with a reference, so it cannot always tell right from wrong. Overlap is high from a score of ${outcomes.high_from}, and low under ${outcomes.low_under}.`
      : `An answer is right with a score of 100, and wrong with 0.${headline === "correct" ? DECLINING : ""}`;
  if (answered.length < 2) return own;
  return `${own} An answer does better if it scores at least ${LEAST_GAP} points more${outcomes?.high_from < 100 ? `, unless both are marked “${outcomes.high}” or both “${outcomes.low}”` : ""}.`;
}
