// The whole process's memory: the finding, the parts of its RSS, its goroutines, and who holds its heap.
import { frameOf } from "../data.js";
import { h } from "../dom.js";
import { counted, formatBytes, formatCount, formatPercent } from "../format.js";
import { findingMarkdown, findingParagraphs } from "./finding.js";
import { card, clipped, meter, table } from "./layout.js";
import { codeSpan } from "./markdown.js";
import { SITES_SHOWN, siteRanking } from "./memory_sites.js";

const HOLDERS_IN_TICKET = 4;
const SLIGHTEST_TREND = 10_000; // In bytes a second.

/** @type {Record<string, string>} */
const HEADLINES = {
  holder: "What holds the heap",
  heap_growth: "The heap grows",
  goroutines: "Goroutines pile up",
  native: "Memory grows outside the heap",
  finalizers: "A finalizer is stuck",
  limit: "The collector is fighting a limit",
  spike: "Memory jumped",
  churn: "The collector is busy",
  steady: "Nothing grows",
  unknown: "The evidence cannot tell",
};

/** @param {Memory} memory */
export function memoryHeadline({ report }) {
  return HEADLINES[report.finding.basis] ?? "Memory";
}

/** @param {Memory} memory */
export function hasMemoryFault({ report }) {
  return !["steady", "unknown", "churn"].includes(report.finding.basis);
}

/** @param {Memory} memory */
export function memoryFinding({ report, calls }) {
  return [findingParagraphs(report.finding), calls && h("p", { class: "hint" }, calls)];
}

/** @param {number} bytes */
function signed(bytes) {
  return `${bytes < 0 ? "−" : "+"}${formatBytes(Math.abs(bytes))}`;
}

/** @param {ProcessMemory} process */
function wholeOf(process) {
  return process.rss_bytes ?? process.runtime_bytes ?? 0;
}

/** @param {ProcessMemory} process */
function processTitle(process) {
  const limit = process.limit_bytes ? `, of a limit of ${formatBytes(process.limit_bytes)}` : "";
  return `${process.rss_bytes ? "RSS" : "Held by the runtime"} ${formatBytes(wholeOf(process))}${limit}`;
}

/** @param {Memory} memory */
export function partsTable({ report: { process }, part_words: words }) {
  if (!process || process.parts.length === 0) return undefined;
  const rows = process.parts
    .map(({ bytes, growth_bytes_per_s: rate }, index) => [
      formatBytes(bytes),
      meter(bytes / wholeOf(process)),
      Math.abs(rate) >= SLIGHTEST_TREND ? `${signed(rate)}/s` : "",
      clipped(words[index]),
    ])
    .filter((_, index) => process.parts[index].bytes > 0);
  /** @type {import("./layout.js").Column[]} */
  const heads = [
    ["Size", "number"],
    ["", "meter"],
    ["Trend", "number"],
    ["Part", "name"],
  ];
  return { title: processTitle(process), element: table(heads, rows) };
}

/** @param {Memory} memory */
function partsCard(memory) {
  const parts = partsTable(memory);
  const hint = memory.report.process?.rss_bytes ? "" : "The RSS is not seen, so native memory is left out.";
  return parts && card(parts.title, hint, parts.element);
}

/** @param {Memory} memory */
function goroutinesCard({ report: { goroutines = [] }, goroutines: sites }) {
  const all = goroutines.reduce((sum, { count }) => sum + count, 0);
  const rows = goroutines.map(({ count, gained, wait_on: waitOn, created_by: creator }, index) => ({
    ...sites[index],
    amount: formatCount(count),
    share: count / all,
    remark: [
      gained > 0 && `${formatCount(gained)} new`,
      waitOn,
      creator && `started by ${creator.slice(creator.lastIndexOf("/") + 1)}`,
    ]
      .filter(Boolean)
      .join(" · "),
  }));
  return rows.length > 0 && card("Goroutines, by where they wait", "", siteRanking(rows));
}

/** Each row expands to show its path from a root. @param {HolderRow[]} holders */
export function holderRanking(holders) {
  const itemOf = (
    /** @type {HolderRow} */ { name, bytes, share, objects, types, path, growth_bytes: grown },
  ) => {
    const remark = [grown !== undefined && signed(grown), counted(objects, "object"), types[0]]
      .filter(Boolean)
      .join(" · ");
    const what = h(
      "span",
      { class: "what" },
      clipped(name.replace(/(?<![\w.])System\.(\w+\.)*/g, "")),
      h("span", { class: "remark clip", title: remark }, remark),
    );
    const summary = h(
      "summary",
      { class: "ranked" },
      h("strong", { class: "amount" }, formatBytes(bytes)),
      h("span", { class: "share" }, formatPercent(share)),
      what,
    );
    return h(
      "li",
      {},
      h(
        "details",
        {},
        summary,
        h(
          "ol",
          { class: "hint" },
          path.map((step) => h("li", {}, clipped(step))),
        ),
      ),
    );
  };
  return h("ol", { class: "ranking" }, holders.map(itemOf));
}

/** @param {Memory} memory */
function holdersCard({ report: { holders = [], heap_graph: graph } }) {
  const hint = graph?.partial
    ? "The graph is not whole, so these may be wrong."
    : "Open a row for its path from a root.";
  return (
    graph &&
    card(
      `Who holds the live heap of ${formatBytes(graph.bytes)}`,
      hint,
      holderRanking(holders.slice(0, SITES_SHOWN)),
    )
  );
}

/** @param {Memory} memory */
export function footprintCards(memory) {
  const cards = [holdersCard(memory), partsCard(memory), goroutinesCard(memory)];
  return memory.report.finding.basis === "goroutines" ? cards.reverse() : cards;
}

/** @param {Memory} memory */
export function footprintMarkdown({
  report: { finding, process, holders = [], goroutines = [] },
  part_words: words,
  goroutines: sites,
}) {
  const parts = process?.parts.map(({ bytes }, index) => `${formatBytes(bytes)} ${words[index]}`) ?? [];
  const held = holders
    .slice(0, HOLDERS_IN_TICKET)
    .map(({ name, bytes }) => `- ${formatBytes(bytes)} held by ${codeSpan(name)}`);
  const hasCrowd = finding.basis === "goroutines" && goroutines.length > 0;
  return [
    ...findingMarkdown(finding),
    process && [processTitle(process), parts.join(", ")].filter(Boolean).join(": "),
    held.join("\n"),
    hasCrowd && `${counted(goroutines[0].count, "goroutine")} in ${codeSpan(frameOf(sites[0].blamed).name)}`,
  ];
}
