// What nn/playground/page.py writes into the page, and what its compiled functions give.

type Entries = import("../../../autograd/teach/pages/scripts/common/machine.js").Entries;
type Series = Entries | number[];
type Range2 = [low: number, high: number];

interface Setup {
  machine: import("../../../autograd/teach/pages/scripts/common/machine.js").Exported;
  worker: string; // worker.js, with all that it imports
  results: Record<string, string[]>; // the names of what some of its functions give
  state: string[]; // the keys of the model's state_dict
  optimizer: string;
  rates: number[]; // of each of its groups
  examples: number; // to train on; those for validation are numbered after them
  batchSize: number;
  batches: number; // in an epoch
  shuffle: boolean;
  layers: string[]; // those that have a gradient
  columns: Column[];
  scene: Scene;
  walk: Walk | string; // or why there is none
}

/** A stepper page for one example. Its givens are the model's state, and then one of `examples`. */
interface Walk {
  page: string;
  examples: number[][];
}

/** The units of one layer. The first `shown` of them are drawn. */
interface Column {
  name: string;
  shown: number;
}

/** What the data allows to be shown of the predictions. */
interface Scene {
  kind: "plane" | "curve" | "confusion" | "scatter" | "none";
  title: string;
  axes: [x: string, y: string];
  ranges: [x: Range2, y: Range2];
  classes: string[]; // a name for each colour
  points: Record<"x" | "y" | "colour" | "strength" | "example", number[]>;
  isThinned: boolean; // if some examples have no point
}

/** Arrays by name, each flattened. */
type Results = Record<string, Series>;

type Command = "start" | "look" | "setRate" | "reset" | "renew" | "step" | "advance";

/** A run of training at one moment. */
interface View {
  measured: Measured;
  history: Epoch[];
  gradients: number[]; // the size of each layer's
  predictions: Results;
  units: Results;
  weights: Entries[]; // in the order of `state`
  failure: string; // why training has stopped, if it has
}

/** The scores after so many steps. What the data or the loss does not allow is NaN. */
interface Measured {
  steps: number;
  training: { loss: number; accuracy: number };
  validation: { loss: number; accuracy: number };
}

interface Epoch {
  epoch: number;
  training: number; // the losses
  validation: number; // NaN if there is no such data
}
