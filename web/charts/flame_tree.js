// A flame graph's frames as a tree.
import { data } from "../data.js";
import { followZoom, isLibrary } from "./flame_zoom.js";

/** @typedef {import("./flame_zoom.js").ZoomStep} ZoomStep */

/**
 * @typedef {object} FlameNode
 * @property {number} func Below zero for the root, and for the callees that a zoom leaves out.
 * @property {boolean} isAfterFold
 * @property {boolean} endsInLibrary
 * @property {number} depth
 * @property {number} value Includes its callees. In a difference it can be negative.
 * @property {number} own
 * @property {number} width The sum of the positive values of it and its callees.
 * @property {number} matched The part of its width whose stacks have a frame that matches the search.
 * @property {FlameNode | undefined} parent
 * @property {Map<number, FlameNode>} callees By function.
 * @property {FlameNode[]} children The callees with a positive width, widest first.
 */

/** @param {number} func @param {FlameNode} [parent] @returns {FlameNode} */
function newFlameNode(func, parent) {
  return {
    func,
    isAfterFold: false,
    endsInLibrary: true,
    depth: parent ? parent.depth + 1 : 0,
    value: 0,
    own: 0,
    width: 0,
    matched: 0,
    parent,
    callees: new Map(),
    children: [],
  };
}

/** Visits each stack that has a value of its own, with its outermost frame first.
 * @param {Flame} flame @param {(path: number[], own: number) => void} visit */
export function forEachFlameStack({ nodes, total }, visit) {
  /** @type {{func: number, own: number}[]} */
  const open = [];
  let outside = total;
  const closeDownTo = (/** @type {number} */ depth) => {
    for (; open.length > depth; open.pop()) {
      const { own } = open[open.length - 1];
      if (own !== 0)
        visit(
          open.map(({ func }) => func),
          own,
        );
    }
  };
  for (const [depth, func, value] of nodes) {
    closeDownTo(depth);
    if (depth === 0) outside -= value;
    else open[depth - 1].own -= value;
    open.push({ func, own: value });
  }
  closeDownTo(0);
  visit([], outside);
}

/** Whether folding keeps each frame. Of the runtime and library frames, it keeps the one that other code
 * called last, those that name a wait, and those that the search matches.
 * @param {number[]} path @param {(func: number) => boolean} isWanted */
function framesKept(path, isWanted) {
  const innermost = path.findLastIndex((func) => !isLibrary(func));
  const namesWait = (/** @type {number} */ func) => /^\([^()]*\)$/.test(data().functions[func][0]);
  return path.map(
    (func, index) =>
      innermost < 0 || !isLibrary(func) || index === innermost + 1 || isWanted(func) || namesWait(func),
  );
}

/** Down to the zoomed frame, the tree keeps the shape that it had when the reader zoomed.
 * @param {Flame[]} flames They are added up. @param {ZoomStep[]} zoom
 * @param {boolean} isFolded @param {(func: number) => boolean} isWanted Whether a function is never folded.
 * @returns {{root: FlameNode, zoomed: FlameNode}} A zoom that matches no stack is ignored. */
export function buildFlameTree(flames, zoom, isFolded, isWanted) {
  const root = newFlameNode(-1);
  const all = [root];
  const calleeOf = (/** @type {FlameNode} */ node, /** @type {number} */ func) => {
    if (!node.callees.has(func)) node.callees.set(func, (all[all.length] = newFlameNode(func, node)));
    return /** @type {FlameNode} */ (node.callees.get(func));
  };
  const add = (/** @type {number[]} */ path, /** @type {number} */ own) => {
    const { steps, frames } = followZoom(zoom, path);
    let node = root;
    for (const step of zoom.slice(0, steps)) node = Object.assign(calleeOf(node, step.func), step);
    if (steps < zoom.length) {
      (frames < path.length ? calleeOf(node, -1) : node).own += own;
      return;
    }
    // Include the zoomed frame, so that zooming into a library frame unfolds what that frame calls.
    const rest = path.slice(Math.max(frames - 1, 0));
    const isKept = isFolded ? framesKept(rest, isWanted) : rest.map(() => true);
    const innermost = rest.findLastIndex((func) => !isLibrary(func));
    for (let at = Math.min(frames, 1), drawn = at - 1; at < rest.length; at++) {
      if (!isKept[at]) continue;
      node = calleeOf(node, rest[at]);
      node.isAfterFold ||= at > drawn + 1;
      node.endsInLibrary &&= at > innermost;
      drawn = at;
    }
    node.own += own;
    if (own > 0 && path.some(isWanted)) node.matched += own;
  };
  for (const flame of flames) forEachFlameStack(flame, add);
  for (const node of all.reverse()) {
    node.value += node.own;
    node.width += Math.max(node.own, 0);
    node.children = [...node.callees.values()]
      .filter(({ func, width }) => func >= 0 && width > 0)
      .sort((one, other) => other.width - one.width);
    if (!node.parent) continue;
    node.parent.value += node.value;
    node.parent.width += node.width;
    node.parent.matched += node.matched;
  }
  const zoomed = zoom.reduce(
    (/** @type {FlameNode | undefined} */ node, { func }) => node?.callees.get(func),
    root,
  );
  return zoomed?.width || zoom.length === 0
    ? { root, zoomed: zoomed ?? root }
    : buildFlameTree(flames, [], isFolded, isWanted);
}

/** @param {FlameNode} node @returns {ZoomStep[]} */
export function zoomTo(node) {
  const steps = [];
  for (let at = node; at.parent; at = at.parent)
    steps.unshift({ func: at.func, isAfterFold: at.isAfterFold, endsInLibrary: at.endsInLibrary });
  return steps;
}
