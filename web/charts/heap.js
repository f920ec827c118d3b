// The heap after collections, over time. A stretch of it can be selected.
import { h } from "../dom.js";
import { clamp, counted, formatBytes, formatDuration } from "../format.js";
import {
  colour,
  drawGrid,
  drawTickLabels,
  drawUpright,
  fillShape,
  linearScale,
  linearTicks,
  makeChart,
  onKeys,
  strokeLine,
  timeTicks,
} from "./canvas.js";
import { describeOnHover } from "./tooltip.js";

/** @typedef {[first: number, last: number]} StepRange */

const LONG_RECORDING = 300e9;

/** Formats a time as an offset, or for a long recording as UTC, optionally with the date.
 * @param {MemoryReport} report @param {number} time */
export function heapMoment(report, time, withDate = true) {
  const wall = new Date(Date.parse(report.start ?? "") + time / 1e6);
  if (report.duration_ns < LONG_RECORDING || Number.isNaN(wall.getTime())) return formatDuration(time);
  const text = wall.toISOString().replace("T", " ");
  if (withDate) return `${text.slice(0, 19)} UTC`;
  return report.duration_ns > 864e11 ? text.slice(5, 16) : text.slice(11, 16);
}

/** @param {MemoryReport} report @param {number} from @param {number} until @param {import("./canvas.js").Scale} toX
 * @returns {[number, string][]} */
function heapTicks(report, from, until, toX) {
  const start = Date.parse(report.start ?? "") * 1e6;
  if (report.duration_ns < LONG_RECORDING || Number.isNaN(start)) return timeTicks(from, until, toX);
  const minutes = [1, 2, 5, 10, 15, 30, 60, 120, 360, 720, 1440].find(
    (each) => toX(each * 6e10) - toX(0) >= 90,
  );
  const step = minutes ? minutes * 6e10 : Math.ceil((until - from) / 8 / 864e11) * 864e11;
  /** @type {[number, string][]} */
  const ticks = [];
  for (let time = Math.ceil((start + from) / step) * step - start; time <= until; time += step)
    ticks.push([toX(time), heapMoment(report, time + 1e6, false)]);
  return ticks;
}

/** @param {MemoryReport} report @param {number} height @param {StepRange | undefined} selected
 * @param {(range: StepRange | undefined) => void} onSelect */
export function heapChart(report, height, selected, onSelect) {
  const steps = report.heap;
  const endOf = (/** @type {HeapStep} */ step) => step.start_ns + step.duration_ns;
  const [left, top, bottom] = [62, 8, height - 22];
  const from = Math.min(report.since_ns, steps[0].start_ns);
  const until = Math.max(report.since_ns + report.duration_ns, endOf(steps[steps.length - 1]));
  const most = Math.max(1000, ...steps.map((step) => step.max_bytes)) * 1.08;
  const toY = linearScale(0, most, bottom, top);
  let toX = linearScale(from, until, 0, 1);
  const middleOf = (/** @type {HeapStep} */ step) => toX(step.start_ns + step.duration_ns / 2);

  const label =
    "The heap after collections. Arrow keys select a moment, and with Shift a stretch. Escape clears it.";
  const { canvas, redraw } = makeChart(
    label,
    () => height,
    (pen, width) => {
      toX = linearScale(from, until, left, width - 6);
      /** @type {[number, number][]} */
      const line = steps.map((step) => [middleOf(step), toY(step.max_bytes)]);
      fillShape(pen, "heap-area", [[line[0][0], bottom], ...line, [line[line.length - 1][0], bottom]]);
      drawGrid(
        pen,
        linearTicks(0, most, 5).map((bytes) => [toY(bytes), formatBytes(bytes).replace(".0 ", " ")]),
        left,
        width,
      );
      drawTickLabels(pen, heapTicks(report, from, until, toX), height - 8, width);
      if (selected) {
        const edges = [toX(steps[selected[0]].start_ns) - 2, toX(endOf(steps[selected[1]])) + 2];
        pen.fillStyle = colour("selection");
        pen.fillRect(edges[0], top, edges[1] - edges[0], bottom - top);
        for (const x of edges) drawUpright(pen, "accent", x, top, bottom);
      }
      strokeLine(pen, "dot", line, { width: 1.5 });
      for (const step of steps) {
        drawUpright(pen, "dot", middleOf(step), toY(step.max_bytes), toY(step.min_bytes));
        pen.fillStyle = colour("dot");
        pen.fillRect(middleOf(step) - 2, toY(step.max_bytes) - 2, 4, 4);
      }
    },
  );

  const stepAt = (/** @type {number} */ x) => {
    const distances = steps.map((step) => Math.abs(middleOf(step) - x));
    return distances.indexOf(Math.min(...distances));
  };
  let [anchor, reach] = selected ?? [-1, -1];
  const select = (/** @type {number} */ step, /** @type {boolean} */ extend) => {
    reach = clamp(step, 0, steps.length - 1);
    if (!extend || anchor < 0) anchor = reach;
    selected = [Math.min(anchor, reach), Math.max(anchor, reach)];
    redraw();
    onSelect(selected);
  };
  const clear = () => {
    selected = undefined;
    anchor = reach = -1;
    redraw();
    onSelect(selected);
  };
  canvas.addEventListener("pointerdown", ({ offsetX, pointerId, shiftKey }) => {
    canvas.setPointerCapture(pointerId);
    select(stepAt(offsetX), shiftKey);
  });
  canvas.addEventListener("pointermove", ({ offsetX, pointerId }) => {
    if (canvas.hasPointerCapture(pointerId) && stepAt(offsetX) !== reach) select(stepAt(offsetX), true);
  });
  onKeys(canvas, {
    ArrowLeft: ({ shiftKey }) => select(reach - 1, shiftKey),
    ArrowRight: ({ shiftKey }) => select(reach + 1, shiftKey),
    Escape: clear,
  });
  describeOnHover(canvas, (x) => {
    const step = steps[stepAt(x)];
    return [
      h("strong", {}, formatBytes(step.max_bytes)),
      ` after ${counted(step.collections, "collection")} at ${heapMoment(report, step.start_ns)}`,
    ];
  });
  return { canvas, clear };
}
