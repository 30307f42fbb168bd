// Loads the functions that Python's `autograd.compiler.wasm.export` has compiled.
import { decoded } from "./base64.js";

const PAGE_BYTES = 65536;
const ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  bool: Uint8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
};

/**
 * @typedef {{address: number, dtype: keyof typeof ARRAYS, shape: number[]}} Cell
 * @typedef {{code: string, bases: number, args: (Cell | null)[], results: (Cell | null)[]}} Module
 *
 * @typedef {object} Exported
 * @property {Record<string, Module>} functions
 * @property {Record<string, Cell>} values
 * @property {number} size
 * @property {[number, string][]} segments
 */

/**
 * A flat view of the memory. Pages use 32-bit integers, since 64-bit ones hold BigInts.
 * @typedef {Float32Array | Float64Array | Int32Array | Uint8Array} Entries
 */

/**
 * @typedef {object} Routine
 * @property {Entries[]} args To fill before a run. They start as the examples.
 * @property {Entries[]} results Each run overwrites them.
 * @property {() => void} run Throws if a check fails, and then has changed no state.
 *
 * @typedef {object} Machine
 * @property {Record<string, Routine>} functions
 * @property {Record<string, Entries>} values
 * @property {() => void} reset Puts everything back as it was exported.
 */

/** @type {(x: number, y: number) => number} */
const fmod = (x, y) => x % y;

/** @type {(exported: Exported) => Promise<Machine>} */
export const load = async (exported) => {
  const pages = Math.ceil(exported.size / PAGE_BYTES) + 1; // the last is a stack, for LLVM's use
  const memory = new WebAssembly.Memory({ initial: pages });
  const stack = new WebAssembly.Global({ value: "i32", mutable: true }, pages * PAGE_BYTES);
  const env = { __linear_memory: memory, __stack_pointer: stack, fmod };
  const imports = { env, Math: /** @type {{}} */ (Math) };

  /** @param {Cell | null} cell */
  function view(cell) {
    if (!cell) return new Float64Array();
    const length = cell.shape.reduce((a, b) => a * b, 1);
    return /** @type {Entries} */ (new ARRAYS[cell.dtype](memory.buffer, cell.address, length));
  }

  function reset() {
    const bytes = new Uint8Array(memory.buffer).fill(0);
    for (const [address, text] of exported.segments) bytes.set(decoded(text), address);
  }

  /** @type {Machine} */
  const machine = { functions: {}, values: {}, reset };
  for (const [name, cell] of Object.entries(exported.values)) machine.values[name] = view(cell);
  for (const [name, { code, bases, args, results }] of Object.entries(exported.functions)) {
    const { instance } = await WebAssembly.instantiate(decoded(code), imports);
    const fails = /** @type {(bases: number) => number} */ (instance.exports.run);
    const run = () => {
      if (fails(bases)) {
        throw new Error(
          `${name} cannot go on with these numbers: one is out of range, ` +
            "or an `if` in its Python would now go the other way",
        );
      }
    };
    machine.functions[name] = { args: args.map(view), results: results.map(view), run };
  }
  reset();
  return machine;
};
