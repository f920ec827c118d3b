// The functions that a search finds, with their figures in the whole profile even if the graph omits frames.
import { forEachFlameStack } from "./flame_tree.js";

/** @param {Flame} flame @param {(func: number) => boolean} matches */
function searchDrawn(flame, matches) {
  /** @type {Map<number, FunctionFigures>} */
  const found = new Map();
  let amount = 0;
  forEachFlameStack(flame, (path, own) => {
    const matched = new Set(path.filter(matches));
    if (matched.size > 0) amount += own;
    for (const func of matched) {
      const [, flat, cum] = found.get(func) ?? [func, 0, 0];
      found.set(func, [func, flat + (func === path.at(-1) ? own : 0), cum + own]);
    }
  });
  return { amount, rows: [...found.values()] };
}

/** `amount` is the total of the stacks with any match. If the graph omits frames, it is unknown which matches
 * call each other, so `amount` is then a lower bound.
 * @param {Flame} flame @param {(func: number) => boolean} matches */
export function searchFlame(flame, matches) {
  const drawn = searchDrawn(flame, matches);
  if (!flame.functions) return { ...drawn, drawn: drawn.amount, isExact: true };
  const rows = flame.functions.filter(([func]) => matches(func));
  const sumOf = (/** @type {1 | 2} */ column) => rows.reduce((sum, row) => sum + row[column], 0);
  const amount = [sumOf(1), ...rows.map(([, , cum]) => cum)].reduce(
    (most, each) => (Math.abs(each) > Math.abs(most) ? each : most),
    drawn.amount,
  );
  return { amount, rows, drawn: drawn.amount, isExact: amount === sumOf(2) };
}
