// The two distributions that a p-value needs.

/** The share of the standard normal under z, by its Taylor series. */
function normalShare(z) {
  let [total, term] = [z, z];
  for (let n = 3; Math.abs(term) > 1e-17; n += 2) total += term *= (z * z) / n;
  return 0.5 + (total * Math.exp((-z * z) / 2)) / Math.sqrt(2 * Math.PI);
}

/** For a share from 1e-6 to a half. */
export function normalQuantile(share) {
  let [low, high] = [-5, 0];
  for (let step = 0; step < 60; step++) {
    const middle = (low + high) / 2;
    [low, high] = normalShare(middle) < share ? [middle, high] : [low, middle];
  }
  return high;
}

/** Both tails of Student's t (Abramowitz and Stegun, 26.7.3 and 26.7.4). */
export function studentTails(t, degrees) {
  const angle = Math.atan(Math.abs(t) / Math.sqrt(degrees));
  const odd = degrees % 2;
  let [total, term] = [0, odd ? Math.cos(angle) : 1];
  for (let power = odd; power < degrees - 1; power += 2) {
    total += term;
    term *= (Math.cos(angle) ** 2 * (power + 1)) / (power + 2);
  }
  return Math.max(0, 1 - (odd ? (2 / Math.PI) * (angle + Math.sin(angle) * total) : Math.sin(angle) * total));
}
