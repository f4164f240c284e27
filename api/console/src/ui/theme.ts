import { Store } from "../api/store";

const key = "runnel.theme";
const system = matchMedia("(prefers-color-scheme: dark)");

/** Until the user chooses, it follows the system. */
export const theme = new Store("");

function apply() {
  const chosen = localStorage.getItem(key) ?? (system.matches ? "dark" : "light");
  document.documentElement.dataset.theme = chosen;
  theme.set(chosen);
}

export function switchTheme() {
  localStorage.setItem(key, theme.get() === "dark" ? "light" : "dark");
  apply();
}

system.addEventListener("change", apply);
apply();
