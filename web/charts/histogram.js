// How many of an endpoint's requests took how long.
import { h } from "../dom.js";
import { counted, formatCount, formatDuration, formatTick } from "../format.js";
import {
  colour,
  drawGrid,
  drawText,
  drawTickLabels,
  drawUpright,
  logScale,
  logTicks,
  makeChart,
} from "./canvas.js";
import { describeOnHover } from "./tooltip.js";

/** Counts are on a logarithmic scale too, or the tail would be too low to see.
 * @param {import("../data.js").RankedEndpoint} endpoint @param {number} height */
export function histogramChart(endpoint, height) {
  const bars = endpoint.extras.histogram ?? [];
  const [left, top, bottom] = [52, 18, height - 22];
  const [from, until] = [bars[0][0] / 1.15, bars[bars.length - 1][1] * 1.15];
  const most = Math.max(5, ...bars.map(([, , count]) => count));
  const toY = logScale(0.6, most * 1.1, bottom, top);
  let toX = logScale(from, until, 0, 1);

  const label = `Histogram of ${counted(endpoint.requests, "request")}, by duration`;
  const { canvas } = makeChart(
    label,
    () => height,
    (pen, width) => {
      toX = logScale(from, until, left, width - 4);
      const counts = logTicks(1, most, 5);
      drawGrid(
        pen,
        [
          ...counts.map((count) => /** @type {[number, string]} */ ([toY(count), formatCount(count)])),
          [bottom, ""],
        ],
        left,
        width,
      );
      drawTickLabels(
        pen,
        logTicks(from, until, width / 75).map((tick) => [toX(tick), formatTick(tick)]),
        height - 8,
        width,
      );
      for (const [start, end, count] of bars) {
        pen.fillStyle = colour(
          end > endpoint.p99_ns && endpoint.verdict === "cause_found" ? "accent" : "dot",
        );
        pen.fillRect(toX(start), toY(count), Math.max(1, toX(end) - toX(start) - 1), bottom - toY(count));
      }
      const [p50, p99] = [toX(endpoint.p50_ns), toX(endpoint.p99_ns)];
      for (const x of [p50, p99]) drawUpright(pen, "text", x, top - 4, bottom, { dash: [3, 3] });
      drawText(pen, "p50", Math.min(p50, p99 - 26), 7, { align: "center", ink: "text" });
      drawText(pen, "p99", Math.min(p99, width - 12), 7, { align: "center", ink: "text" });
    },
  );
  describeOnHover(canvas, (x) => {
    const bar = bars.find(([start, end]) => x >= toX(start) && x < toX(end));
    return (
      bar && [
        h("strong", {}, counted(bar[2], "request")),
        ` took ${formatDuration(bar[0])} to ${formatDuration(bar[1])}`,
      ]
    );
  });
  return canvas;
}
