// A request's timeline: its rows' names beside a chart that can be zoomed, panned and stepped through.
import { data, kindInWords } from "../data.js";
import { fill, h } from "../dom.js";
import { capitalized, clamp, formatDuration } from "../format.js";
import { briefStack } from "../parts/stack.js";
import { linearScale, makeChart, onKeys, timeTicks } from "./canvas.js";
import { laneY, paintTimeline } from "./timeline_paint.js";
import { AXIS_HEIGHT, ROW_HEIGHT, findFanOut, layOutRows } from "./timeline_rows.js";
import { describeOnHover, hideTooltip } from "./tooltip.js";

/** @typedef {import("./timeline_rows.js").Mark} Mark */
/** @typedef {import("./timeline_rows.js").Row} Row */

const NARROWEST_WINDOW = 1000;
const TIMELINE_MARGIN = 8;

/** The stretch of time that is in view. Timelines that share a TimeWindow are drawn to the same scale. */
export class TimeWindow {
  /** @type {(() => void)[]} */
  listeners = [];

  /** @param {number} whole */
  constructor(whole) {
    this.whole = Math.max(whole, NARROWEST_WINDOW);
    this.from = 0;
    this.until = this.whole;
  }

  get span() {
    return this.until - this.from;
  }

  /** @param {number} from @param {number} until */
  show(from, until) {
    const span = clamp(until - from, NARROWEST_WINDOW, this.whole);
    this.from = clamp(from, 0, this.whole - span);
    this.until = this.from + span;
    for (const listener of this.listeners) listener();
  }

  /** @param {number} factor Above 1 to zoom in. @param {number} [around] */
  zoom(factor, around = this.from + this.span / 2) {
    const span = clamp(this.span / factor, NARROWEST_WINDOW, this.whole);
    const from = around - ((around - this.from) * span) / this.span;
    this.show(from, from + span);
  }

  /** @param {number} by */
  pan(by) {
    this.show(this.from + by, this.until + by);
  }

  /** Pans and zooms only if needed, to show this stretch wide enough to see.
   * @param {number} start @param {number} end */
  reveal(start, end) {
    const length = end - start;
    const span = length < this.span / 200 ? 20 * length : Math.max(this.span, 1.1 * length);
    if (span >= this.span && start >= this.from && end <= this.until) return;
    this.show((start + end - span) / 2, (start + end + span) / 2);
  }

  reset() {
    this.show(0, this.whole);
  }
}

/** @param {Row} row */
export function rowName({ actor }) {
  if (!actor) return "Critical path";
  if (actor.part === "request") return "The request";
  if (actor.part === "others") return "Others that it waited for";
  if (actor.endpoint) return `${actor.service}: ${actor.endpoint}`;
  return actor.name === 0 ? `goroutine ${actor.goroutine}` : data().functions[actor.name][1];
}

/** @param {Row} row @param {number} duration The request's duration. */
function rowLabel(row, duration) {
  const { actor, critical, depth, height } = row;
  const counts = critical >= duration / 100;
  const whole = [
    actor?.service && `on ${actor.service}`,
    actor?.endpoint,
    actor?.name && data().functions[actor.name][0],
    actor?.goroutine && `goroutine ${actor.goroutine}`,
  ];
  return h(
    "li",
    {
      class: counts ? "counts" : "",
      style: `height: ${height}px; padding-left: ${Math.min(depth, 4) * 12}px`,
      title: whole.filter(Boolean).join(", "),
    },
    h("span", { class: "who" }, h("bdi", {}, rowName(row))),
    actor?.part === "outsider" &&
      h("span", { class: "outside", title: "The request waited for it, but did not start it" }, "outside"),
    counts && h("span", { class: "time", title: "Its time on the critical path" }, formatDuration(critical)),
  );
}

/** "25.4 ms of network wait in main.reload". @param {Mark} mark */
export function markTitle({ type, start, end, text, kind }) {
  if (type === "log") return `Log: ${text}`;
  const length = formatDuration(end - start);
  return type === "region" ? `${capitalized(kind)} ${text}: ${length}` : `${length} of ${text}`;
}

/** @param {Mark} mark */
export function markPlace({ type, start }) {
  const parts = {
    step: ", on the critical path",
    interval: ", beside the critical path",
    wait: ", waiting for another",
  };
  return `At ${formatDuration(start)}${type === "region" || type === "log" ? "" : parts[type]}`;
}

/** Drag to pan. The wheel zooms with Ctrl, and otherwise scrolls the page.
 * @param {HTMLCanvasElement} canvas @param {TimeWindow} time @param {(x: number, y: number) => void} onClick */
function followGestures(canvas, time, onClick) {
  const perPixel = () => time.span / (canvas.clientWidth - 2 * TIMELINE_MARGIN);
  let [dragX, travelled] = [0, 0];
  canvas.addEventListener("pointerdown", (event) => {
    [dragX, travelled] = [event.clientX, 0];
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", ({ clientX, pointerId }) => {
    if (!canvas.hasPointerCapture(pointerId)) return;
    travelled += Math.abs(clientX - dragX);
    time.pan((dragX - clientX) * perPixel());
    dragX = clientX;
  });
  canvas.addEventListener("click", ({ offsetX, offsetY }) => travelled < 4 && onClick(offsetX, offsetY));
  const onWheel = (/** @type {WheelEvent} */ event) => {
    const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (!isSideways && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    hideTooltip();
    if (isSideways) time.pan(event.deltaX * perPixel());
    else
      time.zoom(
        2 ** clamp(-event.deltaY / 150, -1, 1),
        time.from + (event.offsetX - TIMELINE_MARGIN) * perPixel(),
      );
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
}

/**
 * @param {Timeline} timeline
 * @param {TimeWindow} time
 * @param {boolean} withPlumbing
 * @param {{mark?: Mark, choose: (mark: Mark, row: Row, timeline: Timeline) => void}} selection
 */
export function timelineChart(timeline, time, withPlumbing, selection) {
  const { rows, height, plumbing } = layOutRows(timeline, withPlumbing);
  const fanOut = findFanOut(timeline, rows);
  let toX = linearScale(0, 1, 0, 1);
  const label = `Timeline of request ${timeline.id}. Arrow keys step through it, plus and minus zoom, A and D pan, and 0 shows all.`;
  const { canvas, redraw } = makeChart(
    label,
    () => height,
    (pen, width) => {
      toX = linearScale(time.from, time.until, TIMELINE_MARGIN, width - TIMELINE_MARGIN);
      const ticks = timeTicks(time.from, time.until, toX);
      paintTimeline(pen, { timeline, rows, fanOut, ticks, toX, width, height, selected: selection.mark });
    },
  );
  time.listeners.push(redraw);

  const rowAt = (/** @type {number} */ y) => rows.find((row) => y >= row.top && y < row.top + row.height);
  const markAt = (/** @type {Row | undefined} */ row, /** @type {number} */ x, /** @type {number} */ y) => {
    const inLane =
      row?.marks.filter((mark) => Math.abs(laneY(row, mark.lane) - y) <= (mark.lane ? 8 : ROW_HEIGHT / 2)) ??
      [];
    const within = (/** @type {number} */ reach) => (/** @type {Mark} */ mark) =>
      x >= toX(mark.start) - reach && x <= toX(mark.end) + reach;
    return (
      inLane.filter(({ type }) => type === "log").find(within(5)) ??
      inLane.findLast(within(0)) ??
      inLane.findLast(within(3))
    );
  };
  describeOnHover(canvas, (x, y) => {
    const mark = markAt(rowAt(y), x, y);
    if (mark) {
      const stack = mark.stack !== 0 && briefStack(mark.stack, mark.chain?.blamed);
      return [h("strong", {}, markTitle(mark)), h("p", {}, markPlace(mark)), stack];
    }
    const pause = timeline.pauses.find(
      ([start, length]) => x >= toX(start) - 2 && x <= toX(start + length) + 2,
    );
    return (
      pause && [
        h("strong", {}, `All paused for ${formatDuration(pause[1])}`),
        h("p", {}, pause[2] || capitalized(kindInWords(pause[4]))),
        briefStack(pause[3]),
      ]
    );
  });

  /** @type {Row | undefined} */
  let current;
  // Until the reader picks a row, use the row of the mark that the address selected.
  const currentRow = () =>
    current ?? rows.find(({ marks }) => marks.some((mark) => mark === selection.mark)) ?? rows[0];
  const choose = (/** @type {Row} */ row, /** @type {Mark | undefined} */ mark) => {
    current = row;
    if (!mark) return;
    selection.choose(mark, row, timeline);
    if (mark.end < time.from || mark.start > time.until) time.pan(mark.start - time.from - time.span / 4);
  };
  const zoomToSelection = () => {
    const { start, end } = selection.mark ?? { start: 0, end: time.whole };
    time.show(start - (end - start) / 8, end + (end - start) / 8);
  };
  followGestures(canvas, time, (x, y) => choose(rowAt(y) ?? currentRow(), markAt(rowAt(y), x, y)));
  canvas.addEventListener("dblclick", zoomToSelection);

  // The keyboard skips an interval that a step covers, since it would only repeat the step.
  const stopsOf = (/** @type {Row} */ { marks }) =>
    marks
      .filter(
        (mark) =>
          mark.type !== "interval" ||
          !marks.some(({ type, start, end }) => type === "step" && start <= mark.start && end >= mark.end),
      )
      .sort((one, other) => one.start - other.start);
  const along = (/** @type {number} */ by) => () => {
    const stops = stopsOf(currentRow());
    choose(
      currentRow(),
      stops[clamp(stops.findIndex((mark) => mark === selection.mark) + by, 0, stops.length - 1)],
    );
  };
  const across = (/** @type {number} */ by) => () => {
    const row = rows[clamp(rows.indexOf(currentRow()) + by, 0, rows.length - 1)];
    const moment = selection.mark ? (selection.mark.start + selection.mark.end) / 2 : 0;
    const stops = stopsOf(row).filter(({ lane }) => lane === 0);
    choose(row, stops.findLast(({ start }) => start <= moment) ?? stops[0]);
  };
  const zoomBy = (/** @type {number} */ factor) => () => {
    const middle = selection.mark && (selection.mark.start + selection.mark.end) / 2;
    time.zoom(
      factor,
      middle !== undefined && middle >= time.from && middle <= time.until ? middle : undefined,
    );
  };
  onKeys(canvas, {
    ArrowRight: along(1),
    ArrowLeft: along(-1),
    ArrowDown: across(1),
    ArrowUp: across(-1),
    Enter: zoomToSelection,
    "+": zoomBy(2),
    "=": zoomBy(2),
    "-": zoomBy(0.5),
    a: () => time.pan(-time.span / 4),
    d: () => time.pan(time.span / 4),
    0: () => time.reset(),
  });

  const labels = h(
    "ol",
    { class: "rows", style: `padding-top: ${AXIS_HEIGHT}px` },
    rows.map((row) => rowLabel(row, timeline.duration_ns)),
  );
  // Two timelines share one scale, so a zoom into the longer can lie beyond the end of the shorter.
  const ended = h("p", { class: "ended hint" });
  const noteEnd = () =>
    fill(
      ended,
      time.from >= timeline.duration_ns &&
        `It had ended by then, after ${formatDuration(timeline.duration_ns)}. Zoom out to see it.`,
    );
  time.listeners.push(noteEnd);
  noteEnd();
  const element = h("div", { class: "timeline" }, labels, canvas, ended);
  return { element, timeline, rows, fanOut, plumbing, redraw, choose };
}
