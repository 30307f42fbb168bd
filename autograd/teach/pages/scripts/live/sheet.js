// A row of numbered slots. Some are inputs, and WebAssembly works out the others from them.
/** @import { Machine } from "../common/machine.js" */

export class Sheet {
  /**
   * @param {Machine} machine
   * @param {Layout} layout
   */
  constructor(machine, layout) {
    this.layout = layout;
    this.routine = machine.functions[layout.name];
    this.slots = new Float64Array(layout.size);
    this.routine.args.forEach((numbers, i) => this.slots.set(numbers, layout.inputs[i]));
    this.set([]);
  }

  /**
   * Changes some inputs, unless an op refuses them: then nothing changes, and this gives false.
   * @param {Change[]} changes
   */
  set(changes) {
    const { slots, routine, layout } = this;
    const before = changes.map(([slot]) => slots[slot]);
    for (const [slot, x] of changes) slots[slot] = x;
    routine.args.forEach((numbers, i) => {
      numbers.set(slots.subarray(layout.inputs[i], layout.inputs[i] + numbers.length));
    });
    try {
      routine.run();
    } catch {
      changes.forEach(([slot], i) => (slots[slot] = before[i]));
      return false;
    }
    routine.results.forEach((numbers, i) => slots.set(numbers, layout.results[i]));
    return true;
  }
}
