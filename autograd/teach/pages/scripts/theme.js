// Light and dark. The page follows the system until the reader switches.

const { dataset } = document.documentElement;

export function followSystemTheme() {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const follow = () => (dataset.theme = dark.matches ? "dark" : "light");
  dark.onchange = follow;
  follow();
}

export function switchTheme() {
  dataset.theme = dataset.theme === "dark" ? "light" : "dark";
}
