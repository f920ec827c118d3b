// The heap over time, and the code that allocates, keeps, and sets off collections.
import { addressOf } from "../address.js";
import { heapChart } from "../charts/heap.js";
import { data, liveTarget, runtime } from "../data.js";
import { h } from "../dom.js";
import { formatBytes, formatCount, formatDuration } from "../format.js";
import {
  footprintCards,
  holderRanking,
  memoryFinding,
  memoryHeadline,
  partsTable,
} from "../parts/footprint.js";
import { heapCard, jumpSteps, timesOf } from "../parts/heap_card.js";
import {
  action,
  card,
  clipped,
  columns,
  emptyState,
  figures,
  heading,
  keyHints,
  meter,
  table,
  toolbar,
  warningList,
} from "../parts/layout.js";
import { ticket } from "../parts/markdown.js";
import { SITES_SHOWN, heapSentence, leadingList, siteLists, siteRanking } from "../parts/memory_sites.js";
import { memoryMarkdown } from "../parts/memory_ticket.js";

/** @typedef {import("../parts/memory_sites.js").SiteList} SiteList */

/** @param {SiteList} list @param {Child} otherwise */
function siteCard({ title, hint, sites }, otherwise) {
  return (
    (sites.length > 0 || otherwise) && card(title, hint, sites.length > 0 ? siteRanking(sites) : otherwise)
  );
}

/** @param {Memory} memory */
function replicaFindings({ replicas }) {
  return replicas.map((sentence) => h("p", { class: "finding" }, sentence));
}

/** @param {MemoryReport} report */
function memoryFigures(report) {
  const lifelong = report.profile_window_ns === 0 ? " since it started" : "";
  return figures([
    report.process?.rss_bytes !== undefined && ["RSS", formatBytes(report.process.rss_bytes)],
    report.in_use_bytes !== undefined && ["In use", formatBytes(report.in_use_bytes)],
    report.allocated_bytes > 0 && [
      `Allocated${report.allocated_is_lower_bound ? " at least" : lifelong}`,
      formatBytes(report.allocated_bytes),
    ],
    !report.in_use && report.duration_ns > 0 && ["Collections", formatCount(report.collections)],
    report.pause_ns > 0 && ["Paused", formatDuration(report.pause_ns)],
    report.pause_ns > 0 && ["Longest pause", formatDuration(report.longest_pause_ns)],
  ]);
}

/** @param {Memory} memory */
function typeCard({ types, report }) {
  const rows = types
    .slice(0, SITES_SHOWN)
    .map(([name, bytes]) => [formatBytes(bytes), meter(bytes / report.allocated_bytes), clipped(name)]);
  const list = table(
    [
      ["Allocated", "number"],
      ["", "meter"],
      ["Type", "name"],
    ],
    rows,
  );
  if (rows.length > 0) return card("Types", "", list);
  return card(
    "Types",
    "",
    runtime()?.has_allocation_samples === false
      ? emptyState(
          `${runtime()?.label} does not record types`,
          "An allocator's stack names the line, which gives the type.",
        )
      : withoutSamples(),
  );
}

function withoutSamples() {
  const needsHeapProfile = runtime()?.has_allocation_samples === false;
  return emptyState(
    "The recording has no allocation samples",
    needsHeapProfile
      ? `A ${runtime()?.label} trace has none. A page of the running service adds its heap profile:`
      : "Record them from the running process:",
    `longpole report ${liveTarget()}${needsHeapProfile ? "" : " --memory"} -o memory.html`,
  );
}

/** @param {Memory} memory */
function withoutRetainers({ followed_objects: hasFollowed }) {
  if (hasFollowed)
    return emptyState(
      "Nothing was seen to stay",
      "Nothing that was sampled in this time outlived the collections after it.",
    );
  const [target, file] = [liveTarget(), runtime()?.leaks_file ?? "FILE"];
  const commands = [
    `longpole memory ${target} --leaks --duration 2m --save ${file}`,
    `longpole report ${file} -o leaks.html`,
  ];
  return emptyState("The recording does not follow objects", "To see who keeps memory:", ...commands);
}

/** @param {Memory | undefined} memory */
function withoutHeap(memory) {
  const title =
    memory && !memory.report.in_use
      ? "No collection ran in the recording"
      : "A profile has no history of the heap";
  const commands = ["longpole watch TARGET --log gc.log", "longpole report gc.log -o gc.html"];
  return emptyState(
    title,
    "Log the service's collections for as long as it takes, and make a page of the log:",
    ...commands,
  );
}

/** @param {Address} address @returns {View} */
export function memoryView({ settings }) {
  const { memory, heap_profile: profile } = data();
  if (!memory) {
    const commands = [
      "longpole report HOST:6060 -o memory.html",
      "longpole report PID --memory -o memory.html",
    ];
    const absence = emptyState(
      "This profile is not of memory",
      "Give a heap profile, or the running Go or .NET service:",
      ...commands,
    );
    return {
      title: "Memory",
      content: [heading("", "Memory"), h("div", { class: "card" }, absence)],
      markdown: () => ticket(["This profile is not of memory."]),
    };
  }
  const sampled = profile ?? memory;
  const { retained, inUse, allocations } = siteLists(sampled);
  const hasHistory = memory.report.heap.length > 0;
  const heap = hasHistory ? heapCard(memory, settings) : undefined;
  // A heap graph or a dump of goroutines has no history and no allocations to ask for.
  const isOneMoment =
    memory.report.duration_ns === 0 &&
    !leadingList(memory) &&
    Boolean(memory.report.holders ?? memory.report.goroutines);
  const lists = [
    siteCard(siteLists(memory).jump, false),
    siteCard(retained, inUse.sites.length === 0 && withoutRetainers(sampled)),
    siteCard(inUse, false),
    siteCard(allocations, withoutSamples()),
    siteCard(siteLists(memory).triggers, false),
    typeCard(sampled),
    !hasHistory && card("Heap after collections", "", withoutHeap(memory)),
  ];
  const cards = [...footprintCards(sampled), ...(isOneMoment ? [] : lists)].flatMap((each) =>
    each instanceof Element ? [each] : [],
  );
  const isEmpty = (/** @type {Element} */ each) => Number(each.querySelector(".empty") !== null);
  cards.sort((one, other) => isEmpty(one) - isEmpty(other));
  return {
    title: "Memory",
    content: [
      h(
        "div",
        { class: "masthead" },
        heading(
          "",
          "Memory",
          memoryFinding(sampled),
          hasHistory && h("p", { class: "hint" }, heapSentence(memory)),
        ),
        memoryFigures(memory.report),
      ),
      ...replicaFindings(memory),
      warningList([...memory.report.warnings, ...(profile?.report.warnings ?? [])]),
      heap?.element,
      columns(
        [0, 1].map((side) =>
          h(
            "div",
            {},
            cards.filter((_, index) => index % 2 === side),
          ),
        ),
      ),
    ],
    markdown: () => memoryMarkdown(sampled, heap?.selection()),
  };
}

/** What stands beside the finding if there is no chart to show. @param {Memory} memory @returns {[string, Child]} */
function leadingEvidence(memory) {
  const { holders, finding } = memory.report;
  const parts = partsTable(memory);
  const list = leadingList(memory);
  if (holders) return ["Who holds the live heap", holderRanking(holders.slice(0, 4))];
  if (parts && (!list || ["native", "goroutines"].includes(finding.basis)))
    return [parts.title, parts.element];
  return list ? [list.title, siteRanking(list.sites.slice(0, 4))] : ["", ""];
}

/** The first screen of a source that is about memory. @param {Memory} memory */
export function memoryLead(memory) {
  const { report } = memory;
  const [title, evidence] = leadingEvidence(memory);
  const jump = jumpSteps(report);

  let chosen = jump;
  const isOfHeap = !["holder", "native", "goroutines"].includes(report.finding.basis);
  const chart =
    isOfHeap && report.heap.length > 0 && heapChart(report, 250, jump, (range) => (chosen = range)).canvas;
  const open = () => location.assign(addressOf("memory", "", chosen && timesOf(report, chosen)));
  if (chart) {
    chart.addEventListener("pointerup", open);
    chart.addEventListener("keydown", ({ key }) => key === "Enter" && open());
  }
  return h(
    "section",
    { class: "card lead" },
    h(
      "div",
      {},
      heading("Memory", memoryHeadline(memory)),
      memoryFinding(memory),
      ...replicaFindings(memory),
      memoryFigures(report),
      toolbar(
        action(addressOf("memory"), report.holders ? "All holders" : "Allocators and their stacks", true),
      ),
    ),
    h(
      "div",
      {},
      h("h2", {}, chart ? "Heap after collections" : title),
      chart || evidence,
      chart &&
        h(
          "p",
          { class: "caption" },
          "Click a spike, or drag across one, to look at it. ",
          keyHints([
            ["← →", "select"],
            ["Enter", "open"],
          ]),
        ),
    ),
  );
}
