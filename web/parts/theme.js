// The light or dark theme. It follows the system's setting until the reader picks one.
import { redrawCharts } from "../charts/canvas.js";
import { button, fill } from "../dom.js";

const THEME_KEY = "longpole-theme";

/** A browser may deny storage to a page opened from disk. The choice then lasts only while the page is open.
 * @template Result @param {(storage: Storage) => Result} use */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

export function themeButton() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  let chosen = withStorage((storage) => storage.getItem(THEME_KEY));
  const apply = () => {
    const isDark = chosen ? chosen === "dark" : system.matches;
    root.dataset.theme = isDark ? "dark" : "light";
    fill(control, isDark ? "Light" : "Dark");
    control.title = `Switch to ${isDark ? "light" : "dark"} colours`;
    redrawCharts();
  };
  const toggle = () => {
    const other = root.dataset.theme === "dark" ? "light" : "dark";
    withStorage((storage) => storage.setItem(THEME_KEY, other));
    chosen = other;
    apply();
  };
  const control = button("", toggle, { class: "theme" });
  system.addEventListener("change", apply);
  apply();
  return control;
}
