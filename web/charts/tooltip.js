import { fill, h } from "../dom.js";

/** @type {HTMLElement | undefined} */
let tooltip;

export function hideTooltip() {
  tooltip?.remove();
}

/** Shows the tooltip beside a point of a canvas, keeping it inside the window.
 * @param {HTMLCanvasElement} canvas @param {number} x @param {number} y @param {...Child} content */
export function showTooltip(canvas, x, y, ...content) {
  const gap = 14;
  tooltip ??= h("div", { class: "tooltip", role: "status" });
  fill(tooltip, content);
  document.body.append(tooltip);
  const { left, top } = canvas.getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const fitsBelow = top + y + gap + height < innerHeight;
  tooltip.style.left = `${Math.max(0, Math.min(left + x + gap, document.documentElement.clientWidth - width - gap))}px`;
  tooltip.style.top = `${Math.max(0, top + y + (fitsBelow ? gap : -gap - height))}px`;
}

/** Shows what `describe` says of the point under the pointer, if it says anything.
 * @param {HTMLCanvasElement} canvas @param {(x: number, y: number) => Child} describe */
export function describeOnHover(canvas, describe) {
  canvas.addEventListener("pointermove", ({ offsetX: x, offsetY: y, buttons }) => {
    const content = buttons === 0 && describe(x, y);
    canvas.classList.toggle("is-over", Boolean(content));
    if (content) showTooltip(canvas, x, y, content);
    else hideTooltip();
  });
  for (const type of ["pointerleave", "blur"]) canvas.addEventListener(type, hideTooltip);
}
