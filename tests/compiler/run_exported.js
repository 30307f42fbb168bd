// Reads one job from each line, makes its calls, and writes a line with what each call left.

import { createInterface } from "node:readline";
import { load } from "../../autograd/teach/pages/scripts/common/machine.js";

const bytes = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength);
const text = (array) => bytes(array).toString("base64");

function call(machine, [name, given]) {
  const { args, results, run } = machine.functions[name];
  given.forEach((data, i) => bytes(args[i]).set(Buffer.from(data, "base64")));
  let error = null;
  try {
    run();
  } catch (thrown) {
    error = thrown.message;
  }
  return { error, results: results.map(text), values: Object.values(machine.values).map(text) };
}

for await (const line of createInterface({ input: process.stdin })) {
  const { exported, calls } = JSON.parse(line);
  const machine = await load(exported);
  console.log(JSON.stringify(calls.map((each) => call(machine, each))));
}
