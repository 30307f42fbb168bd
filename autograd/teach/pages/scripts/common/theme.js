// Light and dark. The page follows the system until the reader switches, or its parent does.

const { dataset } = document.documentElement;
/** @type {string | undefined} It may come before the page is ready. */
let fromParent;

addEventListener("message", ({ source, data }) => {
  if (source === window.parent && ["light", "dark"].includes(data?.theme)) {
    dataset.theme = fromParent = data.theme;
  }
});

export function followSystemTheme() {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const follow = () => (dataset.theme = fromParent ?? (dark.matches ? "dark" : "light"));
  dark.onchange = follow;
  follow();
}

export function switchTheme() {
  dataset.theme = dataset.theme === "dark" ? "light" : "dark";
}

/** @param {() => void} listener */
export function onThemeChange(listener) {
  const watched = { attributeFilter: ["data-theme"] };
  new MutationObserver(listener).observe(document.documentElement, watched);
}
