// Printing and reading numbers. The printing is that of autograd/notation/numerals.py.

export const DIGITS = 3; // significant ones, of a computed number
export const LONGEST_TYPED = 12;
const EXACT_DIGITS = 6; // a number that ends within so many is not rounded, nor is its whole part
const SINGLE_DIGITS = 7; // that a float32 holds
export const MOST_DIGITS = 15;
const DECIMAL = /^[+-]?(\d*)\.?(\d*)(?:e([+-]?\d+))?$/;
const RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹";

/** @type {(x: number, digits: number) => number} */
export const rounded = (x, digits) => Number(x.toPrecision(digits));

/** @type {(x: number, digits: number) => boolean} */
const endsWithin = (x, digits) => Math.abs(rounded(x, digits) - x) <= 1e-15 * Math.abs(x);

/** Without the zeros that would end them. @type {(x: number, digits: number) => string} */
const figures = (x, digits) => x.toExponential(digits - 1).replace(/0*e.*|\D/g, "");

/** The digits that show a given as it was typed, or 0 if it is too long. @param {number} x */
export const typedDigits = (x) =>
  rounded(x, LONGEST_TYPED) === x ? figures(x, LONGEST_TYPED).length : 0;

/** Whether more digits would add nothing. @type {(x: number, digits: number) => boolean} */
export const isExact = (x, digits) =>
  endsWithin(x, digits) || Math.fround(rounded(x, Math.min(digits, SINGLE_DIGITS))) === x;

/** Fewer digits mean something if `x` can only have come from a float32. @param {number} x */
export const reliableDigits = (x) =>
  Math.fround(x) === x && !endsWithin(x, LONGEST_TYPED) ? SINGLE_DIGITS : MOST_DIGITS;

/**
 * How many digits a computed number gets. `places` asks for so many after the point.
 * @type {(x: number, places?: number | null) => number}
 */
export function digitsFor(x, places) {
  if (!x || !Number.isFinite(x)) return DIGITS;
  const whole = Math.floor(Math.log10(Math.abs(x))) + 1;
  let digits = Math.max(DIGITS, places ? whole + places : 0, whole <= EXACT_DIGITS ? whole : 0);
  digits = Math.min(digits, MOST_DIGITS);
  if (endsWithin(x, EXACT_DIGITS)) digits = Math.max(digits, figures(x, EXACT_DIGITS).length);
  if (endsWithin(x, digits + 1) && figures(x, digits + 1)[digits] === "5") digits++; // a tie
  return Math.min(digits, reliableDigits(x));
}

/** With the signs that a book uses. A long number that was rounded keeps its zeros. */
export function printed(/** @type {number} */ x, digits = digitsFor(x)) {
  if (!Number.isFinite(x)) return Number.isNaN(x) ? "NaN" : x > 0 ? "∞" : "−∞";
  const [mantissa, power] = x.toExponential(digits - 1).split("e");
  const isPlain = Number(power) >= -4 && Number(power) < digits;
  let text = isPlain ? x.toPrecision(digits) : mantissa;
  if (digits <= DIGITS || isExact(x, digits)) text = text.replace(/(\.\d*[1-9])0+$|\.0+$/, "$1");
  return (isPlain ? text : `${text}e${Number(power)}`).replaceAll("-", "−");
}

/**
 * A number as people type it (−0.5, 0,5, 1/2, 5e-1, 5×10^-1), and how much its rounding may hide.
 * @param {string} text
 */
export function readNumber(text) {
  const plain = text
    .replace(new RegExp(`[⁻${RAISED}]+`), "^$&")
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[−–]/g, "-")
    .replace(/[\s()]/g, "")
    .replace(",", ".")
    .replace(/[×x*·]10\^/, "e");
  const [top, bottom = "1", ...rest] = plain.split("/");
  const value = top && bottom && !rest.length ? Number(top) / Number(bottom) : NaN;
  const [, whole = "", decimals = "", exponent = "0"] = plain.match(DECIMAL) ?? [];
  const hasTwoDigits = Number(whole + decimals) >= 10;
  return { value, rounding: hasTwoDigits ? 10 ** (Number(exponent) - decimals.length) / 2 : 0 };
}

/** A finite number that someone typed, or else NaN. 1,000 could be a thousand, or one. */
export function parsed(/** @type {string} */ text) {
  const { value } = readNumber(text);
  const isAmbiguous = /^\D?[1-9]\d{0,2},\d{3}$/.test(text.trim());
  return Number.isFinite(value) && !isAmbiguous ? value : NaN;
}
