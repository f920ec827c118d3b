// The code that allocates, keeps, and sets off collections, as ranked lists and in words.
import { heapMoment } from "../charts/heap.js";
import { h } from "../dom.js";
import { counted, formatBytes, formatCount, formatDuration, formatPercent } from "../format.js";
import { siteWords, stackList } from "./stack.js";

/** @typedef {{amount: string, share: number, remark: string, stack: number, blamed: number}} RankedSite */
/** @typedef {{title: string, claim: string, sites: RankedSite[], hint?: string}} SiteList */

export const SITES_SHOWN = 8;

/** @param {BytesRow[] | undefined} rows @param {Site[] | undefined} sites @returns {RankedSite[]} */
function byteSites(rows = [], sites = []) {
  return rows.map(({ bytes, share, samples, types }, index) => {
    const remark = [types[0], counted(samples, "sample"), sites[index].surroundings]
      .filter(Boolean)
      .join(" · ");
    return { ...sites[index], amount: formatBytes(bytes), share, remark };
  });
}

/** @param {string} reason @param {number} pause */
export function triggerRemark(reason, pause) {
  return `${reason.replaceAll("_", " ")} · paused ${formatDuration(pause)}`;
}

/** In the order that the command line ranks them. @param {Memory} memory */
export function siteLists(memory) {
  const { report } = memory;
  const isGrowth = report.retained_is_growth;
  const triggers = report.gc_triggers.map(({ count, share, reason, pause_ns: pause }, index) => ({
    ...memory.gc_triggers[index],
    amount: formatCount(count),
    share,
    remark: triggerRemark(reason, pause),
  }));
  const suspects = report.heap_jump?.suspects ?? [];
  const isSampled = suspects[0]?.sampled;
  const [first] = report.gc_triggers;
  const sharing = first ? report.collections - Math.round(first.count / first.share) : 0;
  /** @type {Record<"jump" | "retained" | "inUse" | "allocations" | "triggers", SiteList>} */
  const lists = {
    jump: {
      title: "Who ran during the jump",
      hint: isSampled
        ? "By how much more than usual each allocated then."
        : "By how far the heap rose at the collections that each set off.",
      claim: isSampled ? "more than usual was allocated by" : "of the rise came at collections set off by",
      sites: suspects.map(({ bytes, share }, index) => ({
        ...memory.jump_suspects[index],
        amount: formatBytes(bytes),
        share,
        remark: memory.jump_suspects[index].surroundings,
      })),
    },
    retained: {
      title: isGrowth
        ? "What the heap gained, by who allocated it"
        : "Retainers: still held, by who allocated it",
      claim: isGrowth ? "of what the heap gained was allocated by" : "of what is still held was allocated by",
      sites: report.in_use && !isGrowth ? [] : byteSites(report.retained, memory.retained),
    },
    inUse: {
      title: "In use, by who allocated it",
      claim: "of the heap in use was allocated by",
      sites: byteSites(report.in_use, memory.in_use),
    },
    allocations: {
      title: "Allocators",
      claim: "of the allocation came from",
      sites: byteSites(report.allocations, memory.allocations),
    },
    triggers: {
      title: "Who set off collections",
      claim: "of the collections were set off by",
      hint:
        sharing > 0
          ? `Of the ${counted(report.collections, "collection")}, ${formatCount(sharing)} began together with another, and are not counted again.`
          : "",
      sites: triggers,
    },
  };
  return lists;
}

/** The list to lead with for the whole recording: the first that is not empty. @param {Memory} memory */
export function leadingList(memory) {
  const { retained, inUse, allocations, triggers } = siteLists(memory);
  return [retained, inUse, allocations, triggers].find(({ sites }) => sites.length > 0);
}

/** @param {Memory} memory */
export function hasMemoryAnswer(memory) {
  const { holders, goroutines, process } = memory.report;
  return Boolean(leadingList(memory) ?? holders ?? goroutines ?? process);
}

/** Each row expands to show its stack. @param {RankedSite[]} sites */
export function siteRanking(sites) {
  const itemOf = (/** @type {RankedSite} */ { amount, share, remark, stack, blamed }) => {
    const what = h(
      "span",
      { class: "what" },
      siteWords(blamed),
      h("span", { class: "remark clip", title: remark }, remark),
    );
    const summary = h(
      "summary",
      { class: "ranked" },
      h("strong", { class: "amount" }, amount),
      h("span", { class: "share" }, formatPercent(share)),
      what,
    );
    return h("li", {}, h("details", {}, summary, stackList(stack, blamed)));
  };
  const shown = sites.slice(0, SITES_SHOWN).filter(({ share }, rank) => rank < 2 || share >= 0.005);
  const rest = sites.slice(shown.length);
  return [
    h("ol", { class: "ranking" }, shown.map(itemOf)),
    rest.length > 0 &&
      h(
        "details",
        { class: "more" },
        h("summary", {}, `${formatCount(rest.length)} more`),
        h("ol", { class: "ranking" }, rest.map(itemOf)),
      ),
  ];
}

/** @param {Memory} memory */
export function heapSentence({ report, is_growing: isGrowing, has_many_heaps: hasManyHeaps }) {
  const { heap, heap_jump: jump } = report;
  if (heap.length === 0) return "";
  if (hasManyHeaps) return "The heaps of several replicas are drawn together.";
  const size = `The heap after collections is ${formatBytes(heap[heap.length - 1].heap_bytes)}`;
  if (jump)
    return `${size}, after a jump of ${formatBytes(jump.bytes)} at ${heapMoment(report, jump.since_ns)}.`;
  return isGrowing ? `${size}, growing ${formatBytes(report.heap_growth_bytes_per_s)}/s.` : `${size}.`;
}

export const NOBODY_IN_JUMP = "No code stands out during the jump.";
