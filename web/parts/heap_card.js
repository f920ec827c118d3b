// The heap over time, and who set off the collections of the stretch that is selected.
import { noteSettings, numberSetting } from "../address.js";
import { heapChart, heapMoment } from "../charts/heap.js";
import { frameOf } from "../data.js";
import { button, fill, h } from "../dom.js";
import { counted, formatBytes, formatCount } from "../format.js";
import { card, keyHints, toolbar } from "./layout.js";
import { siteRanking, triggerRemark } from "./memory_sites.js";

/** @typedef {import("../charts/heap.js").StepRange} StepRange */
/** @typedef {import("./memory_sites.js").SiteList} SiteList */

/** The steps that have a collection between two times.
 * @param {MemoryReport} report @param {number | undefined} from @param {number | undefined} until @returns {StepRange | undefined} */
function stepsBetween({ heap }, from, until) {
  if (from === undefined || until === undefined) return undefined;
  const first = heap.findIndex((step) => step.start_ns + step.duration_ns / 2 > from);
  const last = heap.findLastIndex((step) => step.start_ns < until);
  return first >= 0 && last >= first ? [first, last] : undefined;
}

/** @param {MemoryReport} report @param {StepRange} range */
export function timesOf({ heap }, [first, last]) {
  return { from: heap[first].start_ns, to: heap[last].start_ns + heap[last].duration_ns };
}

/** @param {Memory} memory @param {StepRange} range @returns {SiteList} */
function triggersThen({ report, triggers_by_step: bySteps }, range) {
  /** @type {Map<string, {stack: number, blamed: number, reason: string, count: number, pause: number, rise: number}>} */
  const sums = new Map();
  for (const [stack, blamed, reason, count, pause, rise] of bySteps.slice(range[0], range[1] + 1).flat()) {
    const key = `${reason} ${frameOf(blamed).name}`;
    const sum = sums.get(key) ?? { stack, blamed, reason, count: 0, pause: 0, rise: 0 };
    sums.set(key, { ...sum, count: sum.count + count, pause: sum.pause + pause, rise: sum.rise + rise });
  }
  const rows = [...sums.values()].sort((one, other) => other.count - one.count);
  const listed = rows.reduce((sum, { count }) => sum + count, 0);
  const collections = report.heap
    .slice(range[0], range[1] + 1)
    .reduce((sum, step) => sum + step.collections, 0);
  const { from, to } = timesOf(report, range);
  const sites = rows.map(({ count, reason, pause, rise, ...site }) => ({
    ...site,
    amount: formatCount(count),
    share: count / collections,
    remark: triggerRemark(reason, pause) + (rise > 0 ? ` · the heap's peak rose ${formatBytes(rise)}` : ""),
  }));
  return {
    title: `Who set off the ${collections === 1 ? "collection" : counted(collections, "collection")} from ${heapMoment(report, from)} to ${heapMoment(report, to)}`,
    hint: listed < collections ? `Rarer code set off the other ${formatCount(collections - listed)}.` : "",
    claim: "of the collections were set off by",
    sites,
  };
}

/** @param {MemoryReport} report */
export function jumpSteps(report) {
  return stepsBetween(report, report.heap_jump?.since_ns, report.heap_jump?.until_ns);
}

/** The card opens with the heap's jump selected, unless the address says otherwise.
 * @param {Memory} memory @param {URLSearchParams} settings */
export function heapCard(memory, settings) {
  const { report } = memory;
  const then = h("div", { class: "then", "aria-live": "polite" });
  /** @type {SiteList | undefined} */
  let list;
  const show = (/** @type {StepRange | undefined} */ range) => {
    list = range && triggersThen(memory, range);
    clear.disabled = !list;
    fill(
      then,
      list && [
        h("h3", {}, list.title),
        siteRanking(list.sites),
        list.hint && h("p", { class: "hint" }, list.hint),
      ],
    );
  };
  const selected = settings.has("from")
    ? stepsBetween(report, numberSetting(settings, "from"), numberSetting(settings, "to"))
    : jumpSteps(report);
  const chart = heapChart(report, 200, selected, (range) => {
    show(range);
    noteSettings(range ? timesOf(report, range) : { from: report.heap_jump && "none", to: "" });
  });
  const clear = button("Clear selection", () => {
    chart.clear();
    chart.canvas.focus();
  });
  show(selected);
  const keys = keyHints([
    ["← →", "select"],
    ["Shift", "extend"],
    ["Esc", "clear"],
  ]);
  const element = card(
    "Heap after collections",
    "Click a spike, or drag across one, to see who set off collections then.",
    chart.canvas,
    toolbar(h("span", { class: "caption grow" }, keys), clear),
    then,
  );
  // Opening a stack in the list takes the focus off the chart, so Escape is handled here too.
  then.addEventListener("keydown", ({ key }) => key === "Escape" && clear.click());
  return { element, selection: () => list };
}
