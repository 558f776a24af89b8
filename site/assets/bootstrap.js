// Paired differences in the browser, so that the site needs no file for each pair. This repeats
// resampling.py and differences.py of scoring/stats, resample for resample, and a test holds them equal.

import { normalShare, studentQuantile } from "./distributions.js";

const NOISE = 1e-7;
const NOTHING = 1e-9;
const FEW_DIFFERING = 5;
const CORRELATION = 0.3;
const LEVEL = 0.05;
const HALVINGS = 30;

const sum = (values) => values.reduce((total, value) => total + value, 0);
const score = (numerator, denominator) => Math.min(100, Math.max(0, (100 * numerator) / denominator));
export const valueOf = (parts) => score(sum(parts.map(([n]) => n)), sum(parts.map(([, d]) => d)));

function resamplesOf(parts, seed, count) {
  return Float64Array.from({ length: count }, (_, resample) => {
    let [numerator, denominator] = [0, 0];
    for (let at = resample * parts.length; at < (resample + 1) * parts.length; at++) {
      let pick = (Math.imul(at, 0x9e3779b9) + seed) | 0;
      pick = Math.imul(pick ^ (pick >>> 16), 0x85ebca6b);
      pick = Math.imul(pick ^ (pick >>> 13), 0xc2b2ae35);
      const part = parts[((pick ^ (pick >>> 16)) >>> 0) % parts.length];
      numerator += part[0];
      denominator += part[1];
    }
    return denominator > NOTHING ? score(numerator, denominator) : valueOf(parts);
  });
}

function percentiles(ordered, tail) {
  return [tail, 1 - tail].map((share) => {
    const place = share * (ordered.length - 1);
    const below = Math.floor(place);
    return ordered[below] + (place - below) * (ordered[Math.ceil(place)] - ordered[below]);
  });
}

function effectiveEpisodes(parts) {
  const sizes = parts.map(([, size]) => Math.abs(size)).filter(Boolean);
  return sizes.length < 2 ? sizes.length : Math.max(2, Math.floor(sum(sizes) ** 2 / sum(sizes.map((size) => size ** 2)) + 1e-6));
}

const tailShare = (episodes, level) => normalShare(-Math.sqrt(episodes / (episodes - 1)) * studentQuantile(level, episodes - 1));

const signTest = (differing) => 2 ** (1 - differing);

function spanning(value, ends, tail, resamples) {
  const unseen = tail * (resamples + 1) < 1 ? [0] : [];
  const all = [...ends, ...unseen].map((end) => (Math.abs(end) < NOISE ? 0 : end));
  return { value, low: Math.max(-100, Math.min(...all)), high: Math.min(100, Math.max(...all)) };
}

/** The 95% interval, and the smallest level at which the interval leaves out 0. */
function withPValue(interval) {
  let [holdsZero, leavesItOut] = [0, 1];
  for (let step = 0; step < HALVINGS; step++) {
    const level = (holdsZero + leavesItOut) / 2;
    const { low, high } = interval(level);
    [holdsZero, leavesItOut] = low > 0 || high < 0 ? [holdsZero, level] : [level, leavesItOut];
  }
  return { ...interval(LEVEL), p: leavesItOut, interval };
}

/** A minus B in one task, from each episode's numerator and denominator. */
export function difference(a, b, seed, count) {
  const [value, episodes] = [valueOf(a) - valueOf(b), Math.min(effectiveEpisodes(a), effectiveEpisodes(b))];
  if (episodes < 2) return { value, low: null, high: null, p: null, episodes };
  const theirs = resamplesOf(b, seed, count);
  const resamples = resamplesOf(a, seed, count).map((resample, at) => resample - theirs[at]);
  const ordered = resamples.toSorted();
  const differing = a.filter((part, at) => part.some((sum, side) => Math.abs(sum - b[at][side]) > NOISE)).length;
  const needsMargin = differing < FEW_DIFFERING || ordered.at(-1) - ordered[0] < NOISE;
  const questions = Math.min(...[a, b].map((parts) => sum(parts.map(([, size]) => size))));
  const designEffect = differing < FEW_DIFFERING ? 1 + CORRELATION * Math.max(0, questions / Math.max(1, episodes) - 1) : 1;
  const marginAt = (level) => (needsMargin ? 100 * (1 - (level / 2) ** (1 / Math.max(1, questions / designEffect))) : 0);

  function interval(level) {
    const [tail, margin] = [tailShare(episodes, level), marginAt(level)];
    const ends = [...percentiles(ordered, tail), value - margin, value + margin];
    if (needsMargin && level <= signTest(differing)) ends.push(...(differing < FEW_DIFFERING ? [-margin, margin] : [0]));
    return spanning(value, ends, tail, count);
  }
  return { ...withPValue(interval), resamples, episodes, differing, marginAt };
}

/** The mean of several tasks' differences. */
export function overall(tasks) {
  const value = sum(tasks.map((task) => task.value)) / tasks.length;
  const fewest = Math.min(...tasks.map((task) => task.episodes));
  if (fewest < 2) return { value, low: null, high: null, p: null };
  const variances = tasks.map(({ resamples }) => {
    const mean = sum(resamples) / resamples.length;
    return sum(resamples.map((resample) => (resample - mean) ** 2)) / resamples.length;
  });
  const spread = sum(variances.map((variance, at) => variance ** 2 / (tasks[at].episodes - 1)));
  const episodes = sum(variances) < NOISE ** 2 ? fewest : 1 + Math.floor(sum(variances) ** 2 / spread + 1e-6);
  const ordered = tasks[0].resamples.map((_, at) => sum(tasks.map((task) => task.resamples[at])) / tasks.length).sort();
  const differing = sum(tasks.map((task) => task.differing));

  return withPValue((level) => {
    const tail = tailShare(episodes, level);
    const [low, high] = percentiles(ordered, tail);
    const margin = Math.hypot(...tasks.map((task) => task.marginAt(level))) / tasks.length;
    const ends = [value - Math.hypot(Math.max(0, value - low), margin), value + Math.hypot(Math.max(0, high - value), margin)];
    if (margin && level <= signTest(differing)) ends.push(0);
    return spanning(value, ends, tail, ordered.length);
  });
}
