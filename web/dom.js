// Builds elements. Text from a recording reaches the page only through here, and only as text.
import { printable } from "./format.js";

/** @param {Child} child @returns {(Node | string)[]} */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (!child) return [];
  return [typeof child === "string" ? printable(child) : child];
}

/** @param {Element} parent @param {...Child} children */
export function fill(parent, ...children) {
  parent.replaceChildren(...nodesOf(children));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined>} attributes
 * @param {...Child} children
 */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false)
      element.setAttribute(name, value === true ? "" : printable(String(value)));
  }
  fill(element, children);
  return element;
}

/** @param {Child} label @param {() => void} act @param {Record<string, string>} [attributes] */
export function button(label, act, attributes = {}) {
  const element = h("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", act);
  return element;
}

/** The text is trimmed, since pasting often leaves spaces around it.
 * @param {string} label @param {string} value @param {(text: string) => void} onInput */
export function searchBox(label, value, onInput) {
  const input = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    value,
    spellcheck: "false",
  });
  input.addEventListener("input", () => onInput(input.value.trim()));
  return input;
}

/** @param {string} label @param {boolean} checked @param {(checked: boolean) => void} onChange */
export function checkBox(label, checked, onChange) {
  const input = h("input", { type: "checkbox", checked, id: `check-${label.replaceAll(" ", "-")}` });
  input.addEventListener("change", () => onChange(input.checked));
  return h("label", { class: "check" }, input, label);
}
