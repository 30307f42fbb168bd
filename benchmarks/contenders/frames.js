// Trains a playground at its top speed, and gives the seconds from one redraw to the next.

const WARM_UP = 0.5; // seconds, for the browser to finish starting

const wait = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

export async function measure({ seconds }) {
  const element = (id) => document.getElementById(id);
  while (!element("status").textContent) await wait(0.01);
  element("speed").value = 100;
  element("train").click();
  await wait(WARM_UP);

  const redraws = []; // each writes the status, and shows weights that no earlier one did
  const observer = new MutationObserver(() => redraws.push(performance.now()));
  observer.observe(element("status"), { childList: true });
  await wait(seconds);
  while (redraws.length < 2 && !element("message").textContent) await wait(0.01);
  if (element("message").textContent) throw new Error(element("message").textContent);
  return (redraws.at(-1) - redraws[0]) / (redraws.length - 1) / 1000;
}
