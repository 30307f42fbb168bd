// Types numbers into a live stepper, and gives the seconds that an edit takes at the slowest step.

const EDITS = 3; // at each step, of which the median counts

const nextFrame = () => new Promise(requestAnimationFrame);

export async function measure() {
  const element = (id) => document.getElementById(id);
  const enter = (id, value) => {
    element(id).value = value;
    element(id).dispatchEvent(new Event("input"));
  };
  while (!element("amount").value) await nextFrame();
  const steps = Number(element("scrubber").max);

  const medians = [];
  for (let i = 0; i < steps; i++) {
    enter("scrubber", i + 1);
    const times = [];
    for (let edit = 0; edit < EDITS; edit++) {
      await nextFrame();
      const start = performance.now();
      enter("amount", Math.sin(i * EDITS + edit).toFixed(2));
      document.body.getBoundingClientRect(); // which waits for the layout
      times.push(performance.now() - start);
    }
    medians.push(times.sort((a, b) => a - b)[Math.floor(EDITS / 2)]);
  }
  return Math.max(...medians) / 1000;
}
