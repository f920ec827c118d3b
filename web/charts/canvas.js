// A canvas that adapts to its box, the screen's density and the theme, and the drawing helpers of all charts.
import { h } from "../dom.js";
import { formatTick, printable } from "../format.js";

/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {{canvas: HTMLCanvasElement, redraw: () => void}} Chart */

/** @type {WeakMap<Element, () => void>} */
const painters = new WeakMap();
/** @type {Map<string, string>} */
const properties = new Map();

/** The value of a CSS custom property. @param {string} name */
export function styleProperty(name) {
  const known =
    properties.get(name) ?? getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
  properties.set(name, known);
  return known;
}

export const colour = styleProperty;

export function redrawCharts() {
  properties.clear();
  for (const canvas of document.querySelectorAll("canvas")) painters.get(canvas)?.();
}

/** @param {number} size @param {boolean} [isBold] */
export function chartFont(size, isBold = false) {
  return `${isBold ? 600 : 400} ${size}px ${colour("sans")}`;
}

/** @param {string} label @param {() => number} height @param {(pen: Pen, width: number) => void} paint
 * @returns {Chart} */
export function makeChart(label, height, paint) {
  const canvas = h("canvas", { role: "img", "aria-label": label, style: `height: ${height()}px` });
  const redraw = () => {
    const pen = canvas.getContext("2d");
    canvas.style.height = `${height()}px`;
    if (!pen || canvas.clientWidth === 0) return;
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(height() * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = chartFont(11);
    pen.textBaseline = "middle";
    paint(pen, canvas.clientWidth);
  };
  painters.set(canvas, redraw);
  new ResizeObserver(redraw).observe(canvas);
  return { canvas, redraw };
}

/** Lets the keyboard control a chart. Keys are named as in `KeyboardEvent.key`.
 * @param {HTMLCanvasElement} canvas @param {Record<string, (event: KeyboardEvent) => void>} actions */
export function onKeys(canvas, actions) {
  canvas.tabIndex = 0;
  canvas.setAttribute("role", "application");
  canvas.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(actions, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

/** @param {Pen} pen @param {string} colourName @param {[number, number][]} points
 * @param {{width?: number, dash?: number[]}} [style] */
export function strokeLine(pen, colourName, points, { width = 1, dash = [] } = {}) {
  pen.strokeStyle = colour(colourName);
  pen.lineWidth = width;
  pen.setLineDash(dash);
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.stroke();
  pen.setLineDash([]);
}

/** @param {Pen} pen @param {string} colourName @param {[number, number][]} points */
export function fillShape(pen, colourName, points) {
  pen.fillStyle = colour(colourName);
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.fill();
}

/** @param {Pen} pen @param {string} text @param {number} x @param {number} y
 * @param {{align?: CanvasTextAlign, ink?: string, room?: number}} [style] */
export function drawText(pen, text, x, y, { align = "left", ink = "faint", room = Infinity } = {}) {
  if (room < 22) return;
  let shown = printable(text);
  const width = pen.measureText(shown).width;
  if (width > room) shown = shown.slice(0, Math.max(0, Math.floor((shown.length * room) / width) - 2)) + "…";
  if (shown.length < 4 && width > room) return;
  pen.textAlign = align;
  pen.fillStyle = colour(ink);
  pen.fillText(shown, x, y, Number.isFinite(room) ? room : undefined);
}

/** Round values from `from` to `until`, at most `most` of them.
 * @param {number} from @param {number} until @param {number} most
 * @param {number} [unit] The values are round numbers of this unit. */
export function linearTicks(from, until, most, unit = 1) {
  const least = Math.max(until - from, 1) / Math.max(most, 1) / unit;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = Math.max(1, unit * power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10));
  const ticks = [];
  for (let count = Math.ceil(from / step); count * step <= until && ticks.length <= most; count++)
    ticks.push(count * step);
  return ticks;
}

/** @param {number} from @param {number} until @param {number} most */
export function logTicks(from, until, most) {
  if (until / from < 4) return linearTicks(from, until, most);
  const ticksBy = (/** @type {number[]} */ factors) => {
    const ticks = [];
    for (let power = 1; power <= until; power *= 10) ticks.push(...factors.map((factor) => factor * power));
    return ticks.filter((tick) => tick >= from && tick <= until);
  };
  return [ticksBy([1, 2, 5]), ticksBy([1, 3])].find((ticks) => ticks.length <= most) ?? ticksBy([1]);
}

/** @typedef {(value: number) => number} Scale */

/** @param {number} from @param {number} until @param {number} start @param {number} end @returns {Scale} */
export function linearScale(from, until, start, end) {
  return (value) => start + ((value - from) / (until - from || 1)) * (end - start);
}

/** @param {number} from @param {number} until @param {number} start @param {number} end @returns {Scale} */
export function logScale(from, until, start, end) {
  const scale = linearScale(Math.log(from), Math.log(until), start, end);
  return (value) => scale(Math.log(Math.max(value, from)));
}

/** Labels along the bottom, kept inside the chart.
 * @param {Pen} pen @param {[x: number, label: string][]} ticks @param {number} y @param {number} width */
export function drawTickLabels(pen, ticks, y, width) {
  for (const [x, label] of ticks) {
    const half = pen.measureText(label).width / 2;
    drawText(pen, label, Math.min(Math.max(x, half), width - half), y, { align: "center" });
  }
}

/** @param {number} from @param {number} until @param {Scale} toX @returns {[x: number, label: string][]} */
export function timeTicks(from, until, toX) {
  const unit = [36e11, 6e10].find((size) => until >= 5 * size) ?? 1;
  const ticks = linearTicks(from, until, (toX(until) - toX(from)) / 70, unit);
  return ticks.map((tick) => [toX(tick), formatTick(tick, until)]);
}

/** Lines across a chart, labelled at their left.
 * @param {Pen} pen @param {[y: number, label: string][]} ticks @param {number} left @param {number} right */
export function drawGrid(pen, ticks, left, right) {
  for (const [y, label] of ticks) {
    drawLevel(pen, "grid", y, left, right);
    drawText(pen, label, left - 8, y, { align: "right" });
  }
}

/** @param {Pen} pen @param {string} colourName @param {number} x @param {number} top @param {number} bottom
 * @param {{width?: number, dash?: number[]}} [style] */
export function drawUpright(pen, colourName, x, top, bottom, style) {
  const crisp = Math.round(x) + 0.5;
  strokeLine(
    pen,
    colourName,
    [
      [crisp, top],
      [crisp, bottom],
    ],
    style,
  );
}

/** @param {Pen} pen @param {string} colourName @param {number} y @param {number} left @param {number} right
 * @param {{width?: number, dash?: number[]}} [style] */
export function drawLevel(pen, colourName, y, left, right, style) {
  const crisp = Math.round(y) + 0.5;
  strokeLine(
    pen,
    colourName,
    [
      [left, crisp],
      [right, crisp],
    ],
    style,
  );
}
