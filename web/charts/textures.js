// Each kind of time has both a colour and a texture, so that a reader need not rely on either alone. longpole
// writes both into the page as CSS properties.
import { kindInWords } from "../data.js";
import { h } from "../dom.js";
import { colour, makeChart, styleProperty } from "./canvas.js";

/** @typedef {import("./canvas.js").Pen} Pen */

const TILE = 8;

/** @type {Map<string, CanvasPattern | null>} */
const patterns = new Map();

/** @param {Pen} pen @param {string} kind */
function patternOf(pen, kind) {
  const key = `${kind} ${colour(kind)}`;
  if (!patterns.has(key)) {
    const density = 2;
    const tile = h("canvas", { width: TILE * density, height: TILE * density });
    const tilePen = /** @type {Pen} */ (tile.getContext("2d"));
    tilePen.scale(density, density);
    tilePen.fillStyle = colour(kind);
    tilePen.fillRect(0, 0, TILE, TILE);
    tilePen.strokeStyle = colour("texture");
    tilePen.lineWidth = 1.3;
    tilePen.stroke(new Path2D(styleProperty(`${kind}-texture`)));
    const pattern = pen.createPattern(tile, "repeat");
    pattern?.setTransform(new DOMMatrix().scale(1 / density));
    patterns.set(key, pattern);
  }
  return patterns.get(key) ?? colour(kind);
}

/** @param {Pen} pen @param {string} kind @param {number} x @param {number} y @param {number} width @param {number} height */
export function fillKind(pen, kind, x, y, width, height) {
  pen.fillStyle = width < 3 ? colour(kind) : patternOf(pen, kind);
  pen.fillRect(x, y, width, height);
}

/** A sample of how something is drawn, with its name. @param {string} name @param {(pen: Pen, width: number) => void} paint */
export function legendItem(name, paint) {
  const { canvas } = makeChart(name, () => 14, paint);
  canvas.setAttribute("aria-hidden", "true");
  return h("span", { class: "legend-item" }, canvas, name);
}

/** @param {string} kind
 * @param {string[]} states The names to show for this kind, such as "WaitGroup wait". */
export function kindLabel(kind, states) {
  return legendItem([...new Set(states)].join(" or ") || kindInWords(kind), (pen, width) =>
    fillKind(pen, kind, 0, 0, width, 14),
  );
}
