// Each kind of time has a colour and a texture, so that neither must be told apart alone.
import { kindInWords } from "../data.js";
import { h } from "../dom.js";
import { colour, makeChart } from "./canvas.js";

/** @typedef {import("./canvas.js").Pen} Pen */

const TILE = 8;
const RISING = "M-2 10L10 -2M-2 2L2 -2M6 10L10 6";
const FALLING = "M-2 -2L10 10M6 -2L10 2M-2 6L2 10";
/** Paths on a tile. @type {Record<string, string | undefined>} */
const TEXTURES = {
  runnable: RISING,
  syscall: "M0 4H8",
  network: "M0 5.5L4 2.5L8 5.5",
  sleep: "M1.2 2h1.6M5.2 6h1.6",
  lock: RISING + FALLING,
  channel: "M4 0V8",
  gc_pause: FALLING,
  gc_assist: "M0 4H8M4 0V8",
  other: "M2 4H6",
};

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
    tilePen.stroke(new Path2D(TEXTURES[kind]));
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

/** @param {string} kind @param {string[]} states The words for the times of this kind that are meant. */
export function kindLabel(kind, states) {
  return legendItem([...new Set(states)].join(" or ") || kindInWords(kind), (pen, width) =>
    fillKind(pen, kind, 0, 0, width, 14),
  );
}
