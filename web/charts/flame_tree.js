// A flame graph's frames as a tree.
import { data, isOwned } from "../data.js";

/**
 * @typedef {object} FlameNode
 * @property {number} func Below zero for the root.
 * @property {number} depth
 * @property {number} value With its callees'. In a difference it can be negative.
 * @property {number} own
 * @property {number} width What it and its callees have above zero.
 * @property {FlameNode | undefined} parent
 * @property {Map<number, FlameNode>} callees By function.
 * @property {FlameNode[]} children Those of any width, widest first.
 */

/** @param {number} func @param {FlameNode} [parent] @returns {FlameNode} */
function newFlameNode(func, parent) {
  return {
    func,
    depth: parent ? parent.depth + 1 : 0,
    value: 0,
    own: 0,
    width: 0,
    parent,
    callees: new Map(),
    children: [],
  };
}

/** The stacks that have a value of their own, outermost frame first.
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

/** Of the runtime's and its library's frames, keeps the one that was called last, and those that name a wait.
 * @param {number[]} path @param {(func: number) => boolean} isWanted */
export function withoutLibraryFrames(path, isWanted) {
  const { functions } = data();
  const innermost = path.findLastIndex((func) => isOwned(functions[func][2]));
  const namesWait = (/** @type {number} */ func) => /^\([^()]*\)$/.test(functions[func][0]);
  if (innermost < 0) return path;
  return path.filter(
    (func, index) =>
      isOwned(functions[func][2]) || index === innermost + 1 || namesWait(func) || isWanted(func),
  );
}

/** @param {Flame[]} flames They are added up. @param {(path: number[]) => number[]} shorten */
export function buildFlameTree(flames, shorten) {
  const root = newFlameNode(-1);
  const all = [root];
  const add = (/** @type {number[]} */ path, /** @type {number} */ own) => {
    let node = root;
    for (const func of shorten(path)) {
      if (!node.callees.has(func)) node.callees.set(func, (all[all.length] = newFlameNode(func, node)));
      node = /** @type {FlameNode} */ (node.callees.get(func));
    }
    node.own += own;
  };
  for (const flame of flames) forEachFlameStack(flame, add);
  for (const node of all.reverse()) {
    node.value += node.own;
    node.width += Math.max(node.own, 0);
    node.children = [...node.callees.values()]
      .filter(({ width }) => width > 0)
      .sort((one, other) => other.width - one.width);
    if (!node.parent) continue;
    node.parent.value += node.value;
    node.parent.width += node.width;
  }
  return root;
}

/** The functions from the root down to a node, which is how an address names it. @param {FlameNode} node */
export function flamePath(node) {
  const path = [];
  for (let at = node; at.parent; at = at.parent) path.unshift(at.func);
  return path;
}

/** As far down `path` as the tree goes. Frames that are folded away are passed over.
 * @param {FlameNode} root @param {number[]} path */
export function flameNodeAt(root, path) {
  return path.reduce(
    (node, func) => (node.callees.get(func)?.width ? (node.callees.get(func) ?? node) : node),
    root,
  );
}
