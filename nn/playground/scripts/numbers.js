// Printing and reading numbers.

/** A number to a few significant digits. @param {number} x */
export function printed(x, digits = 3) {
  if (!Number.isFinite(x)) return Number.isNaN(x) ? "NaN" : x > 0 ? "∞" : "−∞";
  const rounded = Number(x.toPrecision(digits));
  const isPlain = x === 0 || (Math.abs(rounded) >= 1e-4 && Math.abs(rounded) < 1e6);
  return (isPlain ? String(rounded) : rounded.toExponential().replace("+", "")).replace(/-/g, "−");
}

/** A percentage that says 100% only if all are right. @param {number} share */
export const percent = (share) => `${Math.min(Math.round(100 * share), share < 1 ? 99 : 100)}%`;

/** What someone typed, with a point or a comma, or NaN. @param {string} text */
export function parsed(text) {
  const plain = text.trim().replace(/−/g, "-").replace(",", ".");
  const mayBeThousands = /^[1-9]\d{0,2},\d{3}$/.test(text.trim());
  return /^\+?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(plain) && !mayBeThousands ? Number(plain) : NaN;
}

/** About `count` round numbers within a range. @param {Range2} range @param {number} count */
export function ticks([low, high], count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const gap = power * ([1, 2, 5].find((x) => x * power >= rough) ?? 10);
  const first = Math.ceil(low / gap);
  return Array.from({ length: Math.floor(high / gap) - first + 1 }, (_, i) => (first + i) * gap);
}
