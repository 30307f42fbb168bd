// The reader's place and numbers, kept in the address so that a link or a reload comes back to it.
import { clamp } from "./common/dom.js";

/** A page inside a notebook has no address of its own. */
export const hasAddress = location.protocol !== "about:";

/** @type {(lesson: Lesson, place: Place, changes: Change[]) => string} */
export function linkTo({ levels, first }, { level, index, isPredicting }, changes) {
  const fields = new URLSearchParams({ step: String(index + 1) });
  if (level !== first) fields.set("level", levels[level].key);
  if (isPredicting) fields.set("predict", "on");
  const numbers = changes.map(([slot, x]) => `${slot}:${x}`.replace("+", ""));
  return `#${fields}${numbers.length ? `&numbers=${numbers}` : ""}`;
}

/** @type {(link: string) => Change[]} */
export function changesIn(link) {
  const pairs = new URLSearchParams(link.slice(1)).get("numbers")?.split(",") ?? [];
  return pairs.map((pair) => [parseInt(pair), parseFloat(pair.split(":")[1])]);
}

/** @type {(lesson: Lesson, link: string) => Place} */
export function placeOf({ levels, first }, link) {
  const fields = new URLSearchParams(link.slice(1));
  const named = levels.findIndex(({ key }) => key === fields.get("level"));
  const level = named < 0 ? first : named;
  const number = parseInt(fields.get("step") ?? "") || 1;
  const index = clamp(number, 1, levels[level].steps.length) - 1;
  return { level, index, isPredicting: fields.get("predict") === "on" };
}
