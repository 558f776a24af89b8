// Paired differences in the browser, so that the site needs no file for each pair. This repeats
// scoring/resampling.py and scoring/comparison.py draw for draw, and a test holds them equal.

import { normalQuantile, studentTails } from "./distributions.js";

const NOISE = 1e-7;
const NOTHING = 1e-9;
const FEW_DIFFERING = 5;

const sum = (values) => values.reduce((total, value) => total + value, 0);
const score = (numerator, denominator) => Math.min(100, Math.max(0, (100 * numerator) / denominator));
export const valueOf = (parts) => score(sum(parts.map(([n]) => n)), sum(parts.map(([, d]) => d)));

function drawsOf(parts, seed, count) {
  return Float64Array.from({ length: count }, (_, draw) => {
    let [numerator, denominator] = [0, 0];
    for (let at = draw * parts.length; at < (draw + 1) * parts.length; at++) {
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

function percentiles(draws, tail) {
  const ordered = draws.toSorted();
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

function level(draws, episodes) {
  const across = Math.min(draws.filter((draw) => draw <= NOISE).length, draws.filter((draw) => draw >= -NOISE).length);
  const z = normalQuantile(Math.min(0.5, (across + 1) / (draws.length + 1)));
  return studentTails(z * Math.sqrt(1 - 1 / episodes), episodes - 1);
}

const signTest = (differing) => Math.min(1, 2 ** (1 - differing));

const spanning = (value, ends) => ({ value, low: Math.max(-100, Math.min(...ends)), high: Math.min(100, Math.max(...ends)) });

/** A minus B in one task, from each episode's numerator and denominator. */
export function difference(a, b, seed, { draws: count, tails }) {
  const [value, episodes] = [valueOf(a) - valueOf(b), Math.min(effectiveEpisodes(a), effectiveEpisodes(b))];
  if (episodes < 2) return { value, low: null, high: null, p: null, episodes };
  const theirs = drawsOf(b, seed, count);
  const draws = drawsOf(a, seed, count).map((draw, at) => draw - theirs[at]);
  const differing = a.filter((part, at) => part.some((sum, side) => Math.abs(sum - b[at][side]) > NOISE)).length;
  const [least, most] = percentiles(draws, 0);
  const margin = differing < FEW_DIFFERING || most - least < NOISE ? 100 * (1 - 0.025 ** (1 / episodes)) : 0;
  const ends = [...percentiles(draws, tails[episodes]), value - margin, value + margin];
  if (differing < FEW_DIFFERING) ends.push(-margin, margin);
  const p = Math.max(level(draws, episodes), margin ? signTest(differing) : 0);
  return { ...spanning(value, ends), p, draws, episodes, differing, margin };
}

export function overall(tasks, { tails }) {
  const value = sum(tasks.map((task) => task.value)) / tasks.length;
  const fewest = Math.min(...tasks.map((task) => task.episodes));
  if (fewest < 2) return { value, low: null, high: null, p: null };
  const variances = tasks.map(({ draws }) => {
    const mean = sum(draws) / draws.length;
    return sum(draws.map((draw) => (draw - mean) ** 2)) / draws.length;
  });
  const spread = sum(variances.map((variance, at) => variance ** 2 / (tasks[at].episodes - 1)));
  const episodes = sum(variances) < NOISE ** 2 ? fewest : 1 + Math.floor(sum(variances) ** 2 / spread + 1e-6);
  const draws = tasks[0].draws.map((_, at) => sum(tasks.map((task) => task.draws[at])) / tasks.length);
  const [low, high] = percentiles(draws, tails[episodes]);
  const margin = Math.hypot(...tasks.map((task) => task.margin)) / tasks.length;
  const ends = [value - Math.hypot(value - low, margin), value + Math.hypot(high - value, margin)];
  const differing = sum(tasks.map((task) => task.differing));
  if (differing < FEW_DIFFERING) ends.push(0);
  const left = Math.sign(value) * Math.sqrt(Math.max(0, value ** 2 - margin ** 2));
  const p = Math.max(level(draws.map((draw) => draw - (value - left)), episodes), margin ? signTest(differing) : 0);
  return { ...spanning(value, ends), p };
}
