// When each of an endpoint's requests began and how long it took, with the collections of that time.
import { addressOf } from "../address.js";
import { data, timelinesOf } from "../data.js";
import { h } from "../dom.js";
import { clamp, counted, formatCount, formatDuration, formatTick } from "../format.js";
import {
  colour,
  drawGrid,
  drawLevel,
  drawText,
  drawTickLabels,
  drawUpright,
  fillShape,
  linearScale,
  logScale,
  logTicks,
  makeChart,
  onKeys,
  timeTicks,
} from "./canvas.js";
import { keyHints } from "../parts/layout.js";
import { describeOnHover, showTooltip } from "./tooltip.js";

/** @typedef {import("../data.js").RankedEndpoint} RankedEndpoint */
/** @typedef {import("./canvas.js").Pen} Pen */
/** @typedef {import("./canvas.js").Scale} Scale */

const SCATTER_REACH = 18;

/** @param {Timeline} timeline */
function beganAt(timeline) {
  return timeline.shift_ns + timeline.start_ns;
}

/** @param {Timeline} timeline */
function describeRequest(timeline) {
  const [part] = timeline.parts;
  return [
    h("strong", {}, `Request ${timeline.id}: ${formatDuration(timeline.duration_ns)}`),
    part && h("p", {}, `${formatDuration(part[2])} of ${data().chains[part[0]].headline}`),
  ];
}

/** Draws collections, the boundaries between pooled recordings, and the times when tracing was on.
 * @param {Pen} pen @param {Scale} toX @param {number} top @param {number} bottom */
function drawBackdrop(pen, toX, top, bottom) {
  const { collections = [], recordings = [], latency } = data();
  pen.fillStyle = colour("wash");
  for (const { start_ns: start, duration_ns: length } of latency?.tracing?.throughout
    ? []
    : (latency?.tracing?.windows ?? []))
    pen.fillRect(toX(start), top, Math.max(1, toX(start + length) - toX(start)), bottom - top);
  for (const seam of recordings.slice(1)) drawUpright(pen, "faint", toX(seam), top, bottom, { dash: [1, 3] });
  const marks = new Set(collections.map(([start]) => 3 * Math.round(toX(start) / 3)));
  for (const x of marks) {
    if (marks.size <= 40) drawUpright(pen, "collection-line", x, top, bottom);
    fillShape(pen, "collection", [
      [x, bottom + 1],
      [x + 3.5, bottom + 8],
      [x - 3.5, bottom + 8],
    ]);
  }
}

/** @param {Pen} pen @param {number} x @param {number} y @param {number} radius */
function traceDot(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

/** Where the time axis ends. Pooled recordings are each cut at their last request, so the axis is shorter
 * than the sum of their lengths. */
function recordedUntil() {
  const { collections = [], recordings = [], latency } = data();
  if (recordings.length < 2) return latency?.recorded_ns ?? 0;
  return Math.max(...recordings, ...collections.map(([start]) => start));
}

/** @param {RankedEndpoint} endpoint @param {number} height */
export function scatterChart(endpoint, height) {
  const timelines = timelinesOf(endpoint.index).filter((timeline) => !timeline.unfinished);
  const drawn = new Set(timelines.map(beganAt));
  const dots = (endpoint.extras.dots ?? []).filter(([start]) => !drawn.has(start));
  const bars = endpoint.extras.histogram ?? [];
  const [left, top, bottom] = [52, 8, height - 30];
  const [shortest, longest] = [bars[0][0] / 1.15, bars[bars.length - 1][1] * 1.15];
  const end = Math.max(recordedUntil(), ...dots.map(([start]) => start), ...drawn);
  const toY = logScale(shortest, longest, bottom, top);
  let toX = linearScale(0, end, 0, 1);
  /** @type {Timeline | undefined} */
  let pointed;

  const label = "Requests over time. Arrow keys choose one, from the slowest, and Enter opens its timeline.";
  const { canvas, redraw } = makeChart(
    label,
    () => height,
    (pen, width) => {
      const right = width - 30;
      toX = linearScale(0, end, left + 4, right - 4);
      drawBackdrop(pen, toX, top, bottom);
      drawGrid(
        pen,
        logTicks(shortest, longest, 6).map((tick) => [toY(tick), formatTick(tick)]),
        left,
        right,
      );
      drawLevel(pen, "line", bottom, left, right);
      drawTickLabels(pen, timeTicks(0, end, toX), height - 8, width);
      drawLevel(pen, "text", toY(endpoint.p99_ns), left, right, { dash: [3, 3] });
      drawText(pen, "p99", width, toY(endpoint.p99_ns), { align: "right", ink: "text" });
      const drawDot = (
        /** @type {number} */ start,
        /** @type {number} */ duration,
        /** @type {number} */ radius,
      ) => {
        pen.fillStyle = colour(
          duration >= endpoint.p99_ns && endpoint.verdict === "cause_found" ? "accent" : "dot",
        );
        traceDot(pen, toX(start), toY(duration), radius);
        pen.fill();
      };
      pen.globalAlpha = 0.45;
      for (const [start, duration] of dots) drawDot(start, duration, 1.4);
      pen.globalAlpha = 0.8;
      for (const each of timelines)
        drawDot(beganAt(each), each.duration_ns, each.duration_ns >= endpoint.p99_ns ? 3.5 : 2.4);
      pen.globalAlpha = 1;
      if (!pointed) return;
      pen.strokeStyle = colour("text");
      pen.lineWidth = 2;
      traceDot(pen, toX(beganAt(pointed)), toY(pointed.duration_ns), 6.5);
      pen.stroke();
    },
  );

  const point = (/** @type {Timeline | undefined} */ timeline) => {
    if (timeline === pointed) return;
    pointed = timeline;
    redraw();
  };
  const nearest = (/** @type {number} */ x, /** @type {number} */ y) => {
    const distance = (/** @type {Timeline} */ each) =>
      Math.hypot(toX(beganAt(each)) - x, toY(each.duration_ns) - y);
    return timelines
      .filter((each) => distance(each) < SCATTER_REACH)
      .sort((one, other) => distance(one) - distance(other))[0];
  };
  const open = () => pointed && location.assign(addressOf("request", pointed.id));
  const step = (/** @type {number} */ by) => () => {
    point(timelines[clamp(pointed ? timelines.indexOf(pointed) + by : 0, 0, timelines.length - 1)]);
    if (pointed)
      showTooltip(canvas, toX(beganAt(pointed)), toY(pointed.duration_ns), describeRequest(pointed));
  };
  describeOnHover(canvas, (x, y) => {
    point(y <= bottom ? nearest(x, y) : undefined);
    if (pointed) return describeRequest(pointed);
    const collection = y > bottom && data().collections?.find(([start]) => Math.abs(toX(start) - x) < 4);
    return (
      collection &&
      `A collection at ${formatDuration(collection[0])} paused for ${formatDuration(collection[2])}`
    );
  });
  canvas.addEventListener("click", ({ offsetX, offsetY }) => {
    point(nearest(offsetX, offsetY));
    open();
  });
  for (const type of ["pointerleave", "blur"]) canvas.addEventListener(type, () => point(undefined));
  onKeys(canvas, {
    ArrowDown: step(1),
    ArrowRight: step(1),
    ArrowUp: step(-1),
    ArrowLeft: step(-1),
    Enter: open,
  });
  return [canvas, scatterCaption(endpoint, timelines.length, dots.length)];
}

/** @param {RankedEndpoint} endpoint @param {number} timelines @param {number} dots */
function scatterCaption(endpoint, timelines, dots) {
  const { collections, recordings = [], latency, memory } = data();
  const isSampled = timelines + dots < endpoint.requests;
  return h(
    "p",
    { class: "caption" },
    timelines > 0 && `Click ${dots > 0 ? "a larger" : "a"} dot for its timeline. `,
    isSampled &&
      `${formatCount(timelines + dots)} of ${counted(endpoint.requests, "request")} are drawn, with more of the rare durations. `,
    collections?.length
      ? [h("span", { class: "collection-mark" }, "▲"), " marks a collection. "]
      : collections && memory?.report.collections === 0 && "No collection ran. ",
    latency?.tracing?.throughout === false && "Tracing was on in the shaded stretches. ",
    recordings.length > 1 && "Recordings are laid end to end.",
    timelines > 0 &&
      keyHints([
        ["↓ ↑", "choose, slowest first"],
        ["Enter", "open"],
      ]),
  );
}
