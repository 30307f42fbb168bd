// Saving weights as a safetensors file, which nn.load reads.
import { make } from "../../../autograd/teach/pages/scripts/common/dom.js";

/** @param {Setup} setup @param {View} view */
export function weightsFile(setup, { weights }) {
  let end = 0;
  const entries = setup.state.map((name, i) => {
    const { byteLength, BYTES_PER_ELEMENT } = weights[i];
    const { shape } = setup.machine.values[`state ${name}`];
    const offsets = [end, (end += byteLength)];
    return [name, { dtype: `F${8 * BYTES_PER_ELEMENT}`, shape, data_offsets: offsets }];
  });
  const header = new TextEncoder().encode(JSON.stringify(Object.fromEntries(entries)));
  const length = new BigUint64Array([BigInt(header.length)]);
  return new Blob([length, header, ...weights.map((x) => x.slice())]);
}

/** @param {Blob} file @param {string} name */
export function download(file, name) {
  make("a", { href: URL.createObjectURL(file), download: name }).click();
}
