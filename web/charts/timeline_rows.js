// Lays a request's timeline out in rows of marks.
import { data, isOwned, runtime } from "../data.js";

/**
 * @typedef {object} Mark
 * @property {"step" | "interval" | "wait" | "region" | "log"} type A step is a segment of the critical path.
 * @property {number} start
 * @property {number} end
 * @property {string} kind
 * @property {string} [state] The kind in words, unless it is a region or a log.
 * @property {number} lane Zero for the row's own line; regions and logs go below it.
 * @property {string} text
 * @property {number} stack
 * @property {Chain} [chain]
 */
/**
 * @typedef {object} Row
 * @property {Actor} [actor] None for the row of the whole path.
 * @property {number} index The actor's index in the timeline.
 * @property {number} depth
 * @property {number} top
 * @property {number} height
 * @property {number} critical Its time on the path.
 * @property {Mark[]} marks In the order that they are drawn.
 */

export const ROW_HEIGHT = 30;
export const LANE_HEIGHT = 17;
export const AXIS_HEIGHT = 22;
const MOST_LANES = 3;

/** @param {Timeline["path"][number]} segment @returns {Mark} */
function stepMark([start, duration, number]) {
  const chain = data().chains[number];
  const stack = chain.links[chain.site][1];
  return {
    type: "step",
    start,
    end: start + duration,
    kind: chain.kind,
    state: chain.state,
    lane: 0,
    text: chain.headline,
    stack,
    chain,
  };
}

/** @param {Actor["intervals"][number]} interval @returns {Mark} */
function intervalMark([start, duration, kindIndex, stack, awaitsOther, ownState]) {
  const [kind, words] = data().kinds[kindIndex];
  const state = ownState ?? words;
  const text = (awaitsOther && kind === "channel" && runtime()?.async_wait) || state;
  return {
    type: awaitsOther ? "wait" : "interval",
    start,
    end: start + duration,
    kind,
    state,
    lane: 0,
    text,
    stack,
  };
}

/** Each nested region takes the first free lane.
 * @param {Timeline["annotations"]} annotations @returns {Mark[]} */
function annotationMarks(annotations) {
  /** @type {number[]} */
  const busyUntil = [];
  /** @type {Mark[]} */
  const marks = annotations.map(([start, duration, type, , name, message]) => {
    const mark = { start, end: start + duration, kind: type, stack: 0 };
    if (type === "log")
      return { ...mark, type: "log", lane: 1, text: name ? `${name}: ${message}` : message };
    const free = busyUntil.findIndex((end) => end <= start);
    const lane = Math.min(free < 0 ? busyUntil.length : free, MOST_LANES - 1);
    busyUntil[lane] = start + duration;
    return { ...mark, type: "region", lane: lane + 1, text: name };
  });
  return marks.sort((one, other) => Number(one.type === "log") - Number(other.type === "log"));
}

/** Whether a row is a library's helper, such as a connection's reader, that the request hardly waited for.
 * @param {Timeline} timeline @param {Row} row */
function isPlumbing(timeline, { actor, critical }) {
  return (
    actor?.part === "child" &&
    !isOwned(data().functions[actor.name][2]) &&
    critical < timeline.duration_ns / 100
  );
}

/** @param {Actor} [actor] */
function hasParent(actor) {
  return actor?.part === "child" || actor?.part === "callee";
}

/** Each child or callee comes under its parent. @param {Timeline} timeline @param {boolean} withPlumbing */
export function layOutRows(timeline, withPlumbing) {
  const steps = timeline.path.map(stepMark);
  const ownerOf = (/** @type {string} */ goroutine) =>
    Math.max(
      0,
      timeline.actors.findIndex((actor) => actor.goroutine === goroutine),
    );
  /** @type {Row[]} */
  const all = timeline.actors.map((actor, index) => {
    const own = steps.filter((_, step) => timeline.path[step][3] === index);
    const notes = annotationMarks(timeline.annotations.filter((each) => ownerOf(each[3]) === index));
    const height = ROW_HEIGHT + LANE_HEIGHT * Math.max(0, ...notes.map((mark) => mark.lane));
    const critical = own.reduce((sum, mark) => sum + mark.end - mark.start, 0);
    return {
      actor,
      index,
      depth: 0,
      top: 0,
      height,
      critical,
      marks: [...actor.intervals.map(intervalMark), ...own, ...notes],
    };
  });

  /** @type {Row[]} */
  const rows = [
    { index: -1, depth: 0, top: 0, height: ROW_HEIGHT + 6, critical: timeline.duration_ns, marks: steps },
  ];
  const startOf = (/** @type {Row} */ row) => row.marks[0]?.start ?? 0;
  const add = (/** @type {Row} */ row, /** @type {number} */ depth) => {
    const isShown = withPlumbing || !isPlumbing(timeline, row);
    if (isShown) rows.push({ ...row, depth });
    const children = all.filter(
      ({ actor, index }) => hasParent(actor) && actor?.parent === row.index && index > row.index,
    );
    for (const child of children.sort((one, other) => startOf(one) - startOf(other)))
      add(child, depth + Number(isShown));
  };
  for (const row of all) if (!hasParent(row.actor)) add(row, 0);

  let height = AXIS_HEIGHT;
  for (const row of rows) height = (row.top = height) + row.height;
  return { rows, height, plumbing: all.filter((row) => isPlumbing(timeline, row)).length };
}

/** Finds a fan-out: the child that the request mostly waited for, and the siblings that finished before it.
 * @param {Timeline} timeline @param {Row[]} rows */
export function findFanOut(timeline, rows) {
  const children = rows.filter(({ actor }) => actor?.part === "child" && actor.intervals.length > 0);
  const family = (/** @type {Row} */ row) =>
    children
      .filter(({ actor }) => actor?.parent === row.index)
      .reduce((sum, each) => sum + each.critical, row.critical);
  for (const last of children.filter((row) => family(row) >= timeline.duration_ns / 3)) {
    const [began, ended] = lifeOf(last);
    const others = children.filter((row) => {
      const [start, end] = lifeOf(row);
      const isBeside = row.actor?.parent === last.actor?.parent && end < ended && end > began;
      // A sibling that `last` woke was only waiting for it, as a caller does, so it did not run in parallel.
      const woke = timeline.arrows.some(
        ([, from, to, isWakeUp]) => isWakeUp && from === last.index && to === row.index,
      );
      return isBeside && !woke && family(row) < Math.min(timeline.duration_ns / 100, (end - start) / 10);
    });
    if (others.length > 0) return { last, others, ended };
  }
  return undefined;
}

/** @param {Row} row */
export function lifeOf({ actor }) {
  const intervals = actor?.intervals ?? [];
  return [intervals[0]?.[0] ?? 0, Math.max(0, ...intervals.map(([start, duration]) => start + duration))];
}
