import { button, h } from "../dom.js";

/** If the browser denies access to the clipboard, the text is shown selected, ready to be copied.
 * @param {string} text @param {HTMLElement} control */
export async function copyText(text, control) {
  try {
    await navigator.clipboard.writeText(text);
    const label = (control.dataset.label ??= control.textContent ?? "");
    control.textContent = "Copied";
    setTimeout(() => (control.textContent = label), 1500);
  } catch {
    const area = h("textarea", { rows: 18, readonly: true, "aria-label": "The finding as Markdown" });
    area.value = text;
    const dialog = h("dialog", {}, h("p", {}, "Press Ctrl+C to copy."), area);
    dialog.append(button("Close", () => dialog.close()));
    dialog.addEventListener("close", () => dialog.remove());
    document.body.append(dialog);
    dialog.showModal();
    area.select();
  }
}
