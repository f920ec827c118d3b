// The pieces that views are laid out with.
import { h } from "../dom.js";
import { capitalized, clamp } from "../format.js";

/** @param {Child} title @param {Child} hint @param {...Child} content */
export function card(title, hint, ...content) {
  return h(
    "section",
    { class: "card" },
    h("h2", {}, title),
    hint && h("p", { class: "hint" }, hint),
    content,
  );
}

/** @param {...Child} cards */
export function columns(...cards) {
  return h("div", { class: "columns" }, cards);
}

/** @param {Child} above @param {Child} title @param {...Child} below */
export function heading(above, title, ...below) {
  return h(
    "div",
    { class: "heading" },
    above && h("p", { class: "eyebrow" }, above),
    h("h1", { title: typeof title === "string" && title.length > 60 && title }, title),
    below,
  );
}

/** @typedef {[label: string, value: string, emphasis?: "bad" | "good"]} Figure */

/** @param {(Figure | false | undefined)[]} list */
export function figures(list) {
  return h(
    "dl",
    { class: "figures" },
    list.map((each) => each && h("div", { class: each[2] }, h("dt", {}, each[0]), h("dd", {}, each[1]))),
  );
}

/** @typedef {[title: string, kind: "number" | "name" | "short-name" | "text" | "meter"]} Column */

/** @param {Column[]} heads @param {Child[][]} rows */
export function table(heads, rows) {
  const cellsOf = (/** @type {Child[]} */ row) =>
    row.map((cell, index) => h("td", { class: heads[index][1] }, cell));
  return h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        heads.map(([title, kind]) => h("th", { scope: "col", class: kind }, title)),
      ),
    ),
    h(
      "tbody",
      {},
      rows.map((row) => h("tr", {}, cellsOf(row))),
    ),
  );
}

/** A bar that illustrates the figure beside it. @param {number} share @param {string} [style] */
export function meter(share, style = "") {
  const width = clamp(100 * share || 0, 0, 100).toFixed(1);
  return h(
    "span",
    { class: `track ${style}`, "aria-hidden": "true" },
    h("span", { style: `width: ${width}%` }),
  );
}

/** Text clipped to one line, with the whole text on hover. @param {string} text @param {string} [whole] */
export function clipped(text, whole = text) {
  return h("span", { class: "clip", title: whole }, text);
}

/** The keys that control a chart once it has the focus. @param {[keys: string, effect: string][]} list */
export function keyHints(list) {
  return h(
    "span",
    { class: "keys" },
    list.map(([keys, effect]) =>
      h(
        "span",
        {},
        keys.split(" ").map((key) => h("kbd", {}, key)),
        ` ${effect}`,
      ),
    ),
  );
}

/** @param {string} text */
export function commandBlock(text) {
  return h("code", { class: "command" }, text);
}

/** Removes .NET provider names from the command line's advice, and folds away its dotnet-trace command, since
 * few readers need either.
 * @param {string} text @returns {[words: string, fold: Child]} */
function withoutProviders(text) {
  const [found, command] = /(?:\nor with:|, or) (dotnet-trace collect .*')/.exec(text) ?? [""];
  return [
    text.replace(found, "").replace(/ \((?:Microsoft|System)[.-][\w.-]+\)/g, ""),
    command &&
      h("details", { class: "more" }, h("summary", {}, "With dotnet-trace instead"), commandBlock(command)),
  ];
}

/** For a view without data: why it is empty, and what would fill it.
 * @param {string} title @param {string} advice @param {...string} commands */
export function emptyState(title, advice, ...commands) {
  const [words, fold] = withoutProviders(advice);
  return h(
    "div",
    { class: "empty" },
    h("h3", {}, capitalized(withoutProviders(title)[0])),
    words.split("\n").map((line) => {
      const [sentence, command] = line.split(/(?<=:) (?=longpole )/);
      return [h("p", {}, sentence), command && commandBlock(command)];
    }),
    commands.map(commandBlock),
    fold,
  );
}

/** @param {Warning[]} warnings */
export function warningList(warnings) {
  return (
    warnings.length > 0 &&
    h(
      "ul",
      { class: "warnings", "aria-label": "Warnings" },
      warnings.map(({ code, message }) =>
        h("li", { title: code }, h("strong", {}, "Warning: "), withoutProviders(message)),
      ),
    )
  );
}

/** @param {string} href @param {Child} label @param {boolean} [isPrimary] */
export function action(href, label, isPrimary = false) {
  return h("a", { href, class: isPrimary ? "action primary" : "action" }, label);
}

/** @param {...Child} items */
export function toolbar(...items) {
  return h("div", { class: "toolbar" }, items);
}
