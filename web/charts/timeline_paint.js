// Paints the rows of a timeline, and the legend that explains them.
import { formatDuration } from "../format.js";
import { chartFont, colour, drawLevel, drawText, drawTickLabels, drawUpright, fillShape } from "./canvas.js";
import { fillKind, kindLabel, legendItem } from "./textures.js";
import { AXIS_HEIGHT, LANE_HEIGHT, ROW_HEIGHT, lifeOf } from "./timeline_rows.js";

/** @typedef {import("./canvas.js").Pen} Pen */
/** @typedef {import("./canvas.js").Scale} Scale */
/** @typedef {import("./timeline_rows.js").Mark} Mark */
/** @typedef {import("./timeline_rows.js").Row} Row */

const STEP_HEIGHT = 20;
const INTERVAL_HEIGHT = 8;

/** The y coordinate of the middle of a mark. @param {Row} row @param {number} [lane] */
export function laneY(row, lane = 0) {
  return row.top + (lane === 0 ? ROW_HEIGHT / 2 : ROW_HEIGHT + (lane - 0.7) * LANE_HEIGHT);
}

/** @param {Pen} pen @param {Pick<Mark, "type" | "kind">} mark @param {number} left @param {number} right @param {number} y */
function paintShape(pen, { type, kind }, left, right, y) {
  const width = Math.max(right - left, 1);
  if (type === "wait") {
    drawLevel(pen, "faint", y - 0.5, left, right, { width: 1.5, dash: [2, 3] });
  } else if (type === "interval") {
    pen.globalAlpha = 0.6;
    fillKind(pen, kind, left, y - INTERVAL_HEIGHT / 2, width, INTERVAL_HEIGHT);
    pen.globalAlpha = 1;
  } else if (type === "step") {
    fillKind(pen, kind, left, y - STEP_HEIGHT / 2, width, STEP_HEIGHT);
    pen.fillStyle = colour("text");
    for (const edge of [y - STEP_HEIGHT / 2, y + STEP_HEIGHT / 2 - 1.5]) pen.fillRect(left, edge, width, 1.5);
  } else if (type === "region") {
    pen.fillStyle = colour("region");
    pen.fillRect(left, y - 7, Math.max(width - 1, 1), 14);
  } else {
    fillShape(pen, "text", [
      [left, y - 5],
      [left + 4, y],
      [left, y + 5],
      [left - 4, y],
    ]);
  }
}

/** Paints the text only if it fits.
 * @param {Pen} pen @param {string} text @param {number} left @param {number} right @param {number} y */
function paintNote(pen, text, left, right, y) {
  const { width } = pen.measureText(text);
  if (left + width > right) return;
  pen.fillStyle = colour("surface");
  pen.fillRect(left - 4, y - 7, width + 8, 14);
  drawText(pen, text, left, y);
}

/** Paints a mark's caption. A solid background keeps the texture from running through the letters.
 * @param {Pen} pen @param {Mark} mark @param {number} left @param {number} right @param {number} y @param {boolean} isWholePath */
function paintCaption(pen, mark, left, right, y, isWholePath) {
  const room = right - left - 14;
  const length = formatDuration(mark.end - mark.start);
  if (mark.type === "region") drawText(pen, mark.text, left + 7, y, { ink: "text", room });
  if (mark.type === "wait") paintNote(pen, `${length} ${mark.text}`, left + 14, right - 14, y);
  if (mark.type !== "step" || room < 30) return;
  const choices = [isWholePath ? `${length} ${mark.text}` : "", `${length} ${mark.state}`, length];
  const text = choices.find((choice) => choice !== "" && pen.measureText(choice).width <= room);
  if (!text) return;
  pen.fillStyle = colour(mark.kind);
  pen.fillRect(left + 3, y - 7.5, pen.measureText(text).width + 8, 15);
  drawText(pen, text, left + 7, y + 0.5, { ink: "on-kind", room });
}

/** @param {Pen} pen @param {number} x @param {number} from @param {number} to @param {boolean} isWakeUp */
function paintArrow(pen, x, from, to, isWakeUp) {
  const way = Math.sign(to - from);
  const [ink, size] = isWakeUp ? ["text", 4] : ["faint", 3];
  const middle = Math.round(x) + 0.5;
  drawUpright(pen, ink, x, from, to - way * size, {
    width: isWakeUp ? 1.5 : 1,
    dash: isWakeUp ? [] : [2, 2],
  });
  fillShape(pen, ink, [
    [middle, to],
    [middle - size, to - way * 1.7 * size],
    [middle + size, to - way * 1.7 * size],
  ]);
}

/** @param {Pen} pen @param {Timeline} timeline @param {Row[]} rows @param {Scale} toX */
function paintArrows(pen, timeline, rows, toX) {
  const byActor = new Map(rows.map((row) => [row.index, row]));
  const taken = new Set();
  for (const [time, from, to, isWakeUp] of timeline.arrows) {
    const [waker, woken] = [byActor.get(from), byActor.get(to)];
    const place = `${from} ${to} ${Math.round(toX(time) / 8)}`;
    if (!waker || !woken || waker === woken || taken.has(place)) continue;
    taken.add(place);
    const clear = Math.sign(woken.top - waker.top) * 5;
    paintArrow(pen, toX(time), laneY(waker) + clear, laneY(woken) - clear, isWakeUp === 1);
  }
}

/**
 * @param {Pen} pen @param {string} kind
 * @param {number} left @param {number} right @param {number} top @param {number} bottom
 */
function paintPause(pen, kind, left, right, top, bottom) {
  pen.globalAlpha = 0.4;
  fillKind(pen, kind, left, top, Math.max(right - left, 1.5), bottom - top);
  pen.globalAlpha = 1;
}

/**
 * @param {Pen} pen
 * @param {object} picture
 * @param {Timeline} picture.timeline
 * @param {Row[]} picture.rows
 * @param {ReturnType<typeof import("./timeline_rows.js").findFanOut>} picture.fanOut
 * @param {[number, string][]} picture.ticks
 * @param {Scale} picture.toX
 * @param {number} picture.width
 * @param {number} picture.height
 * @param {Mark} [picture.selected]
 */
export function paintTimeline(pen, { timeline, rows, fanOut, ticks, toX, width, height, selected }) {
  const inside = (/** @type {number} */ time) => Math.max(-4, Math.min(width + 4, toX(time)));
  drawTickLabels(pen, ticks, 9, width);
  for (const [x] of ticks) drawUpright(pen, "grid", x, AXIS_HEIGHT - 3, height);
  drawLevel(pen, "line", rows[1].top - 3, 0, width);
  for (const [start, duration, , , kind] of timeline.pauses)
    paintPause(pen, kind, inside(start), inside(start + duration), AXIS_HEIGHT, height);

  for (const row of rows) {
    const visible = row.marks.filter((mark) => toX(mark.end) >= 0 && toX(mark.start) <= width);
    for (const mark of visible) {
      const [left, right, y] = [inside(mark.start), inside(mark.end), laneY(row, mark.lane)];
      paintShape(pen, mark, left, right, y);
      paintCaption(pen, mark, Math.max(left, 0), Math.min(right, width), y, !row.actor);
    }
    if (selected && visible.includes(selected)) {
      const half = selected.type === "step" ? STEP_HEIGHT / 2 + 2 : 8;
      pen.strokeStyle = colour("focus");
      pen.lineWidth = 2;
      pen.strokeRect(
        inside(selected.start) - 1,
        laneY(row, selected.lane) - half,
        inside(selected.end) - inside(selected.start) + 2,
        2 * half,
      );
    }
  }
  paintArrows(pen, timeline, rows, toX);

  pen.font = `italic ${chartFont(11)}`;
  for (const row of fanOut?.others ?? []) {
    const [, end] = lifeOf(row);
    const ended = fanOut?.ended ?? 0;
    const text = `done ${formatDuration(ended - end)} before the last, so it does not count`;
    paintNote(pen, text, Math.max(0, toX(end)) + 8, Math.min(width, toX(ended)) - 6, laneY(row));
  }
}

/** A legend with only the items that these timelines use.
 * @param {Timeline[]} timelines @param {Mark[]} marks */
export function timelineLegend(timelines, marks) {
  const shape = (/** @type {Mark["type"]} */ type, /** @type {string} */ name) =>
    marks.some((mark) => mark.type === type) &&
    legendItem(name, (pen, width) => {
      if (type === "step") pen.scale(1, 14 / STEP_HEIGHT);
      paintShape(
        pen,
        { type, kind: "neutral" },
        type === "log" ? width / 2 : 0,
        width,
        type === "step" ? STEP_HEIGHT / 2 : 7,
      );
    });
  const arrow = (/** @type {number} */ type, /** @type {string} */ name) =>
    timelines.some(({ arrows }) => arrows.some((each) => each[3] === type)) &&
    legendItem(name, (pen, width) => paintArrow(pen, width / 2, type ? 14 : 0, type ? 0 : 14, type === 1));
  const bars = marks.filter(({ type }) => type === "step" || type === "interval");
  const statesOf = (/** @type {string} */ kind) =>
    bars.flatMap((bar) => (bar.kind === kind && bar.state) || []);
  return [
    [
      shape("step", "on the critical path"),
      shape("interval", "beside it"),
      shape("wait", "waits for another"),
      arrow(1, "wakes"),
      arrow(0, "starts"),
      shape("region", "region"),
      shape("log", "log"),
      ...[...new Set(timelines.flatMap(({ pauses }) => pauses.map((pause) => pause[4])))].map((kind) =>
        legendItem(kind === "gc_pause" ? "all paused" : `all ${kind.replace("_", " ")}`, (pen, width) =>
          paintPause(pen, kind, width / 4, (3 * width) / 4, 0, 14),
        ),
      ),
    ],
    [...new Set(bars.map(({ kind }) => kind))].map((kind) => kindLabel(kind, statesOf(kind))),
  ];
}
