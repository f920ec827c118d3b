// A flame graph, with callers above their callees.
import { data } from "../data.js";
import { h } from "../dom.js";
import { formatAmount, formatPercent } from "../format.js";
import { chartFont, colour, drawText, makeChart, onKeys } from "./canvas.js";
import { describeOnHover, showTooltip } from "./tooltip.js";

/** @typedef {import("./flame_tree.js").FlameNode} FlameNode */
/** @typedef {{node: FlameNode, left: number, size: number}} FlameBox In shares of the chart's width. */

const FLAME_ROW = 22;
const NARROWEST_FLAME = 0.0005;
// Browsers limit a canvas's height. Zooming in shows the deeper frames.
const DEEPEST_FLAME = 300;
export const OWNER_COLOURS = ["flame-library", "flame-library", "flame-dependency", "flame-user"];

/** The zoomed frame fills the width, below its callers. @param {FlameNode} zoomed */
function flameBoxes(zoomed) {
  /** @type {FlameBox[]} */
  const boxes = [{ node: zoomed, left: 0, size: 1 }];
  for (const { node, left } of boxes) {
    let at = left;
    for (const child of node.depth - zoomed.depth < DEEPEST_FLAME ? node.children : []) {
      const size = child.width / zoomed.width;
      if (size >= NARROWEST_FLAME) boxes.push({ node: child, left: at, size });
      at += size;
    }
  }
  for (let node = zoomed.parent; node; node = node.parent) boxes.push({ node, left: 0, size: 1 });
  return boxes;
}

/** @typedef {{root: FlameNode, zoomed: FlameNode, matches?: (func: number) => boolean}} FlameGraph */

/** @param {FlameGraph} graph @param {string} unit @param {number} whole The total that shares refer to.
 * @param {(node: FlameNode) => void} onZoom */
export function flameChart({ root, zoomed, matches }, unit, whole, onZoom) {
  let boxes = flameBoxes(zoomed);
  let pointed = zoomed;
  const firstDepth = () => Math.max(0, zoomed.depth - DEEPEST_FLAME / 10);
  const topOf = (/** @type {FlameNode} */ node) => (node.depth - firstDepth()) * FLAME_ROW;
  const height = () => FLAME_ROW + boxes.reduce((most, { node }) => Math.max(most, topOf(node)), 0);
  const entryOf = (/** @type {FlameNode} */ { func }) => data().functions[func] ?? ["All", "All", 0];

  const label = "Flame graph. Arrow keys move between frames, Enter zooms in, and Escape zooms out.";
  const { canvas, redraw } = makeChart(label, height, (pen, width) => {
    for (const { node, left, size } of boxes) {
      const [, name, owner] = entryOf(node);
      const [x, y, length] = [left * width, topOf(node), Math.max(size * width - 1, 0.5)];
      const isMatch = node.func >= 0 && matches?.(node.func);
      pen.globalAlpha = node.depth < zoomed.depth || (matches && !isMatch) ? 0.55 : 1;
      pen.fillStyle = colour(isMatch ? "flame-match" : OWNER_COLOURS[owner]);
      pen.fillRect(x, y, length, FLAME_ROW - 1);
      pen.globalAlpha = 1;
      // Matches can be scattered over frames that are too narrow to see, so their callers show them too.
      if (matches && node.depth >= zoomed.depth && node.matched > 0) {
        pen.fillStyle = colour("flame-match-share");
        pen.fillRect(x, y + FLAME_ROW - 4, (length * node.matched) / node.width, 3);
      }
      pen.font = chartFont(12, owner === 3);
      const amount = formatAmount(node.value, unit);
      const hasRoom = pen.measureText(name + amount).width + 24 < length;
      drawText(pen, name, x + 5, y + FLAME_ROW / 2, { ink: "text", room: length - 10 });
      pen.font = chartFont(12);
      if (hasRoom) drawText(pen, amount, x + length - 5, y + FLAME_ROW / 2, { ink: "text", align: "right" });
      const isPointed = node === pointed && canvas.matches(":focus-visible");
      if (!isMatch && !isPointed) continue;
      pen.strokeStyle = colour(isPointed ? "focus" : "text");
      pen.lineWidth = isPointed ? 2 : 1.5;
      pen.strokeRect(x + 1, y + 1, Math.max(length - 2, 0.5), FLAME_ROW - 3);
    }
  });

  const describe = (/** @type {FlameNode} */ node) => [
    h("strong", {}, entryOf(node)[0]),
    h(
      "p",
      {},
      `${formatAmount(node.value, unit)} (${formatPercent(node.value / whole)} of all)`,
      `, ${formatAmount(node.own, unit)} of it not in a frame below`,
    ),
  ];
  const nodeAt = (/** @type {number} */ x, /** @type {number} */ y) => {
    const across = x / canvas.clientWidth;
    return boxes.find(
      ({ node, left, size }) =>
        y >= topOf(node) && y < topOf(node) + FLAME_ROW && across >= left && across < left + size,
    )?.node;
  };
  const zoom = (/** @type {FlameNode | undefined} */ node) => node && node !== zoomed && onZoom(node);
  const show = (/** @type {FlameGraph} */ graph) => {
    ({ root, zoomed, matches } = graph);
    pointed = zoomed;
    boxes = flameBoxes(zoomed);
    redraw();
  };
  const point = (/** @type {FlameNode | undefined} */ node) => {
    const box = boxes.find((each) => each.node === node);
    if (!box) return;
    pointed = box.node;
    redraw();
    showTooltip(canvas, box.left * canvas.clientWidth, topOf(pointed) + FLAME_ROW / 2, describe(pointed));
  };
  const beside = (/** @type {number} */ by) => () => {
    const row = boxes.filter(({ node }) => node.depth === pointed.depth).map(({ node }) => node);
    point(row[row.indexOf(pointed) + by]);
  };
  describeOnHover(canvas, (x, y) => {
    const node = nodeAt(x, y);
    return node && describe(node);
  });
  canvas.addEventListener("click", ({ offsetX, offsetY }) => zoom(nodeAt(offsetX, offsetY)));
  for (const type of ["focus", "blur"]) canvas.addEventListener(type, redraw);
  onKeys(canvas, {
    ArrowDown: () => point(pointed.children[0]),
    ArrowUp: () => point(pointed.parent),
    ArrowLeft: beside(-1),
    ArrowRight: beside(1),
    Enter: () => zoom(pointed),
    Escape: () => zoom(root),
  });
  return { canvas, show };
}
