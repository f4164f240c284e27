const key = "runnel.theme";
const root = document.documentElement;

// Until the user chooses, the page follows the system.
root.dataset.theme = localStorage.getItem(key) ?? "";

export function switchTheme() {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem(key, root.dataset.theme);
}
