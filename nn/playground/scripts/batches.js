// Which examples each step trains on.

/** The rows of one batch after another, for ever, as a DataLoader gives them. @param {Setup} setup */
export const batchesOf = function* ({ examples, batchSize, batches, shuffle }) {
  const order = Int32Array.from({ length: examples }, (_, i) => i);
  for (;;) {
    for (let i = shuffle ? examples - 1 : 0; i > 0; i--) {
      const other = Math.floor(Math.random() * (i + 1));
      [order[i], order[other]] = [order[other], order[i]];
    }
    for (let i = 0; i < batches; i++) yield order.subarray(i * batchSize, (i + 1) * batchSize);
  }
};
