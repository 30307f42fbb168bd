// Run by node: sets the givens of each live page on stdin, and prints every step of every level.
import { readFileSync } from "node:fs";
import { loadNumbers } from "../../autograd/teach/pages/scripts/live/numbers.js";
import { printed } from "../../autograd/teach/pages/scripts/common/numerals.js";
import { wordingOf } from "../../autograd/teach/pages/scripts/live/templates.js";

const { lesson, givens, toPrint } = JSON.parse(readFileSync(0, "utf8"));
if (toPrint) {
  console.log(
    JSON.stringify(toPrint.map(([x, digits]) => printed(Number(x), digits ?? undefined))),
  );
} else {
  const numbers = await loadNumbers(lesson.workings);
  const changes = lesson.workings.outside.map((slot, i) => [slot, Number(givens[i])]);
  if (!numbers.sheet.set(changes.filter(([slot]) => slot !== null))) throw new Error("refused");
  const levels = lesson.levels.map(({ live }) => live.steps.map((x) => wordingOf(x, numbers)));
  console.log(JSON.stringify(levels));
}
