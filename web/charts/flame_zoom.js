// A zoom selects stacks, not a place in the picture. So it keeps the same stacks when folding or a search
// changes which frames are drawn.
import { data, isOwned } from "../data.js";

/**
 * @typedef {object} ZoomStep One frame on the path from the root to the zoomed frame.
 * @property {number} func
 * @property {boolean} isAfterFold Library frames that were folded away may come before it.
 * @property {boolean} endsInLibrary It stood only for stacks with nothing but library frames below it.
 */

/** @param {number} func */
export function isLibrary(func) {
  return !isOwned(data().functions[func][2]);
}

/** The zoom as it is written in the address. @param {ZoomStep[]} zoom */
export function zoomText(zoom) {
  return zoom
    .map((step) => `${step.isAfterFold ? "f" : ""}${step.func}${step.endsInLibrary ? "l" : ""}`)
    .join(".");
}

/** @param {string} text @returns {ZoomStep[]} */
export function parseZoom(text) {
  return [...text.matchAll(/(f?)(\d+)(l?)/g)].map(([, fold, func, library]) => ({
    func: Number(func),
    isAfterFold: fold !== "",
    endsInLibrary: library !== "",
  }));
}

/** How many of the zoom's steps a stack matches, and how many of its frames those steps cover.
 * @param {ZoomStep[]} zoom @param {number[]} path */
export function followZoom(zoom, path) {
  let [steps, frames] = [0, 0];
  for (const { func, isAfterFold, endsInLibrary } of zoom) {
    let at = frames;
    while (isAfterFold && at < path.length && path[at] !== func && isLibrary(path[at])) at++;
    if (path[at] !== func || (endsInLibrary && !path.slice(at).every(isLibrary))) break;
    [steps, frames] = [steps + 1, at + 1];
  }
  return { steps, frames };
}
