// Whether an answer is right or wrong. Scores are corrected for chance, so a right answer that is long
// gets a little under 100, and a wrong one that shares a few words with the reference gets more than 0.

const RIGHT_FROM = 80;
const WRONG_UNDER = 30;
const LEAST_GAP = 10;

/** "right", "partly right" or "wrong". It is "" in a task whose answers can only score more or less. */
export function outcomeOf(task, score) {
  if (!task.hasRightAnswers) return "";
  return score >= RIGHT_FROM ? "right" : score < WRONG_UNDER ? "wrong" : "partly right";
}

/** One right answer is no better than another, nor is one wrong answer. */
export function isBetter(task, ours, theirs) {
  const outcome = outcomeOf(task, ours);
  const areAlike = ["right", "wrong"].includes(outcome) && outcome === outcomeOf(task, theirs);
  return ours - theirs >= LEAST_GAP && !areAlike;
}

export function aboutOutcomes(task) {
  const own = task.hasRightAnswers
    ? `An answer counts as right from a score of ${RIGHT_FROM}, and as wrong under ${WRONG_UNDER}.`
    : "An answer in this task is neither right nor wrong, and only scores more or less.";
  if (task.answered.length < 2) return own;
  return `${own} To do better is to score ${LEAST_GAP} points more${task.hasRightAnswers ? ", unless both are right or both are wrong" : ""}.`;
}
