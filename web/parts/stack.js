// Stacks, and chains of who waited for whom.
import { frameOf, framesOf, isOwned } from "../data.js";
import { h } from "../dom.js";
import { capitalized, counted } from "../format.js";

/** @typedef {import("../data.js").StackFrame} StackFrame */

const SHORTEST_FOLD = 3;

/** "prices.go:33". @param {StackFrame} frame */
export function locationOf({ file, line }) {
  return file && file.replace(/^.*[/\\]/s, "") + (line ? `:${line}` : "");
}

/** @param {StackFrame} frame @param {number} blamed */
function frameItem(frame, blamed) {
  const isBlamed = frame.id === blamed;
  return h(
    "li",
    { class: isBlamed ? "blamed" : isOwned(frame.owner) ? "owned" : "", "aria-current": isBlamed && "true" },
    h("span", { class: "function", title: frame.name }, h("bdi", {}, frame.shortName)),
    frame.file && h("span", { class: "location", title: `${frame.file}:${frame.line}` }, locationOf(frame)),
  );
}

/** Innermost first. Runs of runtime and library frames are folded, except the frame that other code called.
 * @param {number} stack @param {number} [blamed] */
export function stackList(stack, blamed = 0) {
  const frames = framesOf(stack);
  if (frames.length === 0) return h("p", { class: "hint" }, "No stack was recorded here.");
  const standsOut = (/** @type {StackFrame | undefined} */ frame) =>
    frame !== undefined && (isOwned(frame.owner) || frame.id === blamed);
  const canFold = frames.some(standsOut);
  /** @type {Child[]} */
  const items = [];
  /** @type {HTMLElement[]} */
  let run = [];
  const endRun = () => {
    const summary = h("summary", {}, counted(run.length, "library frame"));
    items.push(
      run.length < SHORTEST_FOLD
        ? run
        : h("li", { class: "fold" }, h("details", {}, summary, h("ol", {}, run))),
    );
    run = [];
  };
  frames.forEach((frame, index) => {
    if (canFold && !standsOut(frame) && !standsOut(frames[index + 1])) {
      run.push(frameItem(frame, blamed));
    } else {
      endRun();
      items.push(frameItem(frame, blamed));
    }
  });
  endRun();
  return h("ol", { class: "stack", "data-stack": stack, "aria-label": "Stack, innermost first" }, items);
}

/** For a tooltip: the frames around the innermost frame of user or dependency code.
 * @param {number} stack @param {number} [blamed] */
export function briefStack(stack, blamed = 0) {
  const shown = 8;
  const frames = framesOf(stack);
  const first = Math.max(0, frames.findIndex((frame) => isOwned(frame.owner)) - 2);
  const rest = frames.length - Math.min(shown, frames.length - first);
  return h(
    "ol",
    { class: "stack" },
    frames.slice(first, first + shown).map((frame) => frameItem(frame, blamed)),
    rest > 0 && h("li", {}, `and ${counted(rest, "more frame")}`),
  );
}

/** Lines break between words, and not inside a name such as main.(*shop).show. @param {string} text */
export function wholeWords(text) {
  return text
    .split(/(\S*[(/…-]\S*)/)
    .map((piece, index) => (index % 2 ? h("span", { class: "word" }, piece) : piece));
}

/** Capitalises a sentence, unless it begins with a function's name. @param {string} sentence */
function sentenceWords(sentence) {
  return wholeWords(/^[a-z]+ /.test(sentence) ? capitalized(sentence) : sentence);
}

/** @param {Chain} chain */
export function chainSentences(chain) {
  return h(
    "ol",
    { class: "chain" },
    chain.links.map(([sentence]) => h("li", {}, sentenceWords(sentence))),
  );
}

/** Each sentence expands to show its stack. The one that explains the chain starts open.
 * @param {Chain} chain @param {boolean} [isBlamed] Whether to mark its frame as a culprit. */
export function chainWithStacks(chain, isBlamed = true) {
  const itemOf = (/** @type {[string, number]} */ [sentence, stack], /** @type {number} */ index) =>
    stack === 0
      ? sentenceWords(sentence)
      : h(
          "details",
          { open: index === chain.site },
          h("summary", {}, sentenceWords(sentence)),
          stackList(stack, isBlamed ? chain.blamed : 0),
        );
  return h(
    "ol",
    { class: "chain with-stacks" },
    chain.links.map((link, index) => h("li", {}, itemOf(link, index))),
  );
}

/** "network wait in main.reload", and where that is. @param {Blame} blame */
export function blameWords({ headline, location }) {
  return [
    h("strong", { class: "blame" }, wholeWords(headline)),
    location && [" ", h("span", { class: "location" }, location)],
  ];
}

/** @param {Blame | undefined} blame */
export function callPath(blame) {
  return blame?.path && h("p", { class: "hint call-path" }, wholeWords(blame.path));
}

/** A function, and where in it. @param {number} blamed */
export function siteWords(blamed) {
  const frame = frameOf(blamed);
  return [
    h("strong", { class: "blame", title: frame.name }, frame.shortName),
    frame.file && [" ", h("span", { class: "location" }, locationOf(frame))],
  ];
}
