// The two distributions that an interval needs.

/** The share of the standard normal under z, by its Taylor series. */
export function normalShare(z) {
  if (z < -7) return 0;
  let [total, term] = [z, z];
  for (let n = 3; Math.abs(term) > 1e-17; n += 2) total += term *= (z * z) / n;
  return Math.max(0, 0.5 + (total * Math.exp((-z * z) / 2)) / Math.sqrt(2 * Math.PI));
}

/** Both tails of Student's t (Abramowitz and Stegun, 26.7.3 and 26.7.4). */
function studentTails(t, degrees) {
  const angle = Math.atan(Math.abs(t) / Math.sqrt(degrees));
  const odd = degrees % 2;
  let [total, term] = [0, odd ? Math.cos(angle) : 1];
  for (let power = odd; power < degrees - 1; power += 2) {
    total += term;
    term *= (Math.cos(angle) ** 2 * (power + 1)) / (power + 2);
  }
  return Math.max(0, 1 - (odd ? (2 / Math.PI) * (angle + Math.sin(angle) * total) : Math.sin(angle) * total));
}

/** The t that leaves this share in both tails together. Past 8, no draw could tell one t from another. */
export function studentQuantile(share, degrees) {
  let [low, high] = [0, 8];
  for (let step = 0; step < 50; step++) {
    const middle = (low + high) / 2;
    [low, high] = studentTails(middle, degrees) > share ? [middle, high] : [low, middle];
  }
  return high;
}
