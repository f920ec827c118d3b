// Light or dark: as the system has it, until the reader says otherwise.
import { redrawCharts } from "../charts/canvas.js";
import { button, fill } from "../dom.js";

export function themeButton() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const control = button("", () => apply(root.dataset.theme !== "dark"), { class: "theme" });
  const apply = (/** @type {boolean} */ isDark) => {
    root.dataset.theme = isDark ? "dark" : "light";
    fill(control, isDark ? "Light" : "Dark");
    control.title = `Switch to ${isDark ? "light" : "dark"} colours`;
    redrawCharts();
  };
  system.addEventListener("change", () => apply(system.matches));
  apply(system.matches);
  return control;
}
