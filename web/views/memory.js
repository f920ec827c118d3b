// The heap over time, and the code that allocates, keeps, and sets off collections.
import { addressOf, noteSettings, numberSetting } from "../address.js";
import { heapChart, heapMoment } from "../charts/heap.js";
import { commandLine, data, frameOf } from "../data.js";
import { fill, h } from "../dom.js";
import { counted, formatBytes, formatCount, formatDuration, formatPercent } from "../format.js";
import {
  action,
  card,
  clipped,
  columns,
  emptyState,
  figures,
  heading,
  meter,
  table,
  toolbar,
  warningList,
} from "../parts/layout.js";
import { codeBlock, codeSpan, stackLines, ticket } from "../parts/markdown.js";
import { siteWords, stackList } from "../parts/stack.js";

/** @typedef {import("../charts/heap.js").StepRange} StepRange */
/** @typedef {{amount: string, share: number, remark: string, stack: number, blamed: number}} RankedSite */
/** @typedef {{title: string, claim: string, sites: RankedSite[]}} SiteList */

const SITES_SHOWN = 8;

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
function triggerRemark(reason, pause) {
  return `${reason.replaceAll("_", " ")} · paused ${formatDuration(pause)}`;
}

/** In the order that the command line ranks them. @param {Memory} memory */
function siteLists(memory) {
  const { report } = memory;
  const isGrowth = report.retained_is_growth;
  const triggers = report.gc_triggers.map(({ count, share, reason, pause_ns: pause }, index) => ({
    ...memory.gc_triggers[index],
    amount: formatCount(count),
    share,
    remark: triggerRemark(reason, pause),
  }));
  /** @type {Record<"retained" | "inUse" | "allocations" | "triggers", SiteList>} */
  const lists = {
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
      sites: triggers,
    },
  };
  return lists;
}

/** @param {Memory} memory */
function leadingList(memory) {
  return Object.values(siteLists(memory)).find(({ sites }) => sites.length > 0);
}

/** @param {Memory} memory */
export function hasMemoryAnswer(memory) {
  return leadingList(memory) !== undefined;
}

/** Each row opens on its stack. @param {RankedSite[]} sites */
function siteRanking(sites) {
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

/** @param {SiteList} list @param {Child} otherwise */
function siteCard({ title, sites }, otherwise) {
  return (
    (sites.length > 0 || otherwise) && card(title, "", sites.length > 0 ? siteRanking(sites) : otherwise)
  );
}

/** @param {Memory} memory */
function heapSentence({ report, is_growing: isGrowing, has_many_heaps: hasManyHeaps }) {
  const { heap, heap_jump: jump } = report;
  if (heap.length === 0) return "";
  if (hasManyHeaps) return "The heaps of several replicas are drawn together.";
  const size = `The heap after collections is ${formatBytes(heap[heap.length - 1].heap_bytes)}`;
  if (jump)
    return `${size}, after a jump of ${formatBytes(jump.bytes)} at ${heapMoment(report, jump.since_ns)}.`;
  return isGrowing ? `${size}, growing ${formatBytes(report.heap_growth_bytes_per_s)}/s.` : `${size}.`;
}

/** @param {Memory} memory */
function replicaFindings({ replicas }) {
  return replicas.map((sentence) => h("p", { class: "finding" }, sentence));
}

/** @param {MemoryReport} report */
function memoryFigures(report) {
  const lifelong = report.profile_window_ns === 0 ? " since it started" : "";
  return figures([
    report.in_use_bytes !== undefined && ["In use", formatBytes(report.in_use_bytes)],
    report.allocated_bytes > 0 && [
      `Allocated${report.allocated_is_lower_bound ? " at least" : lifelong}`,
      formatBytes(report.allocated_bytes),
    ],
    !report.in_use && ["Collections", formatCount(report.collections)],
    report.pause_ns > 0 && ["Paused", formatDuration(report.pause_ns)],
    report.pause_ns > 0 && ["Longest pause", formatDuration(report.longest_pause_ns)],
  ]);
}

/** The steps that have a collection between two times.
 * @param {MemoryReport} report @param {number | undefined} from @param {number | undefined} until @returns {StepRange | undefined} */
function stepsBetween({ heap }, from, until) {
  if (from === undefined || until === undefined) return undefined;
  const first = heap.findIndex((step) => step.start_ns + step.duration_ns / 2 > from);
  const last = heap.findLastIndex((step) => step.start_ns < until);
  return first >= 0 && last >= first ? [first, last] : undefined;
}

/** @param {MemoryReport} report @param {StepRange} range */
function timesOf({ heap }, [first, last]) {
  return { from: heap[first].start_ns, to: heap[last].start_ns + heap[last].duration_ns };
}

/** @param {Memory} memory @param {StepRange} range */
function triggersThen({ report, triggers_by_step: bySteps }, range) {
  /** @type {Map<string, {stack: number, blamed: number, reason: string, count: number, pause: number, rise: number}>} */
  const sums = new Map();
  for (const [stack, blamed, reason, count, pause, rise] of bySteps.slice(range[0], range[1] + 1).flat()) {
    const key = `${reason} ${frameOf(blamed).name}`;
    const sum = sums.get(key) ?? { stack, blamed, reason, count: 0, pause: 0, rise: 0 };
    sums.set(key, { ...sum, count: sum.count + count, pause: sum.pause + pause, rise: sum.rise + rise });
  }
  const rows = [...sums.values()].sort((one, other) => other.count - one.count);
  const triggers = rows.reduce((sum, { count }) => sum + count, 0);
  const collections = report.heap
    .slice(range[0], range[1] + 1)
    .reduce((sum, step) => sum + step.collections, 0);
  const { from, to } = timesOf(report, range);
  const sites = rows.map(({ count, reason, pause, rise, ...site }) => ({
    ...site,
    amount: formatCount(count),
    share: count / (triggers || 1),
    remark: triggerRemark(reason, pause) + (rise > 0 ? ` · the heap's peak rose ${formatBytes(rise)}` : ""),
  }));
  return [
    h(
      "h3",
      {},
      `Who set off the ${counted(collections, "collection")} from ${heapMoment(report, from)} to ${heapMoment(report, to)}`,
    ),
    siteRanking(sites),
  ];
}

/** @param {Memory} memory @param {URLSearchParams} settings */
function heapCard(memory, settings) {
  const { report } = memory;
  const then = h("div", { class: "then", "aria-live": "polite" });
  const selected =
    stepsBetween(report, numberSetting(settings, "from"), numberSetting(settings, "to")) ??
    stepsBetween(report, report.heap_jump?.since_ns, report.heap_jump?.until_ns);
  if (selected) fill(then, triggersThen(memory, selected));
  const chart = heapChart(report, 200, selected, (range) => {
    fill(then, triggersThen(memory, range));
    noteSettings(timesOf(report, range), { isGesture: true });
  });
  return card(
    "Heap after collections",
    "Click a spike, or drag across one, to see who set off collections then.",
    chart,
    then,
  );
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
    data().runtime === "go"
      ? emptyState("Go does not record types", "An allocator's stack names the line, which gives the type.")
      : withoutSamples(),
  );
}

function withoutSamples() {
  const isGo = data().runtime === "go";
  return emptyState(
    "The recording has no allocation samples",
    isGo
      ? "A Go trace has none. A page of the running service adds its heap profile:"
      : "Record them from the running process:",
    `longpole report ${isGo ? "HOST:6060" : "PID --memory"} -o memory.html`,
  );
}

/** @param {Memory} memory */
function withoutRetainers({ followed_objects: hasFollowed }) {
  if (hasFollowed)
    return emptyState(
      "Nothing was seen to stay",
      "Nothing that was sampled in this time outlived the collections after it.",
    );
  const [target, file] = data().runtime === "go" ? ["HOST:6060", "heap.pprof"] : ["PID", "leaks.nettrace"];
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
    return { title: "Memory", content: [heading("", "Memory"), h("div", { class: "card" }, absence)] };
  }
  const sampled = profile ?? memory;
  const { retained, inUse, allocations } = siteLists(sampled);
  const hasHistory = memory.report.heap.length > 0;
  const cards = [
    siteCard(retained, inUse.sites.length === 0 && withoutRetainers(sampled)),
    siteCard(inUse, false),
    siteCard(allocations, withoutSamples()),
    siteCard(siteLists(memory).triggers, false),
    typeCard(sampled),
    !hasHistory && card("Heap after collections", "", withoutHeap(memory)),
  ].flatMap((each) => (each instanceof Element ? [each] : []));
  const isEmpty = (/** @type {Element} */ each) => Number(each.querySelector(".empty") !== null);
  cards.sort((one, other) => isEmpty(one) - isEmpty(other));
  return {
    title: "Memory",
    content: [
      h(
        "div",
        { class: "masthead" },
        heading("", "Memory", hasHistory && h("p", { class: "finding" }, heapSentence(memory))),
        memoryFigures(memory.report),
      ),
      ...replicaFindings(memory),
      warningList([...memory.report.warnings, ...(profile?.report.warnings ?? [])]),
      hasHistory && heapCard(memory, settings),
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
    markdown: () => memoryMarkdown(hasMemoryAnswer(sampled) ? sampled : memory),
  };
}

/** @param {MemoryReport} report */
function memoryTotal({ in_use_bytes: inUse, allocated_bytes: allocated }) {
  return inUse ? `${formatBytes(inUse)} of the heap is in use` : `${formatBytes(allocated)} was allocated`;
}

/** The first screen of a source that is about memory. @param {Memory} memory */
export function memoryLead(memory) {
  const { report } = memory;
  const { claim, sites, title } = /** @type {SiteList} */ (leadingList(memory));
  const [{ share, amount, blamed }] = sites;
  const jump = stepsBetween(report, report.heap_jump?.since_ns, report.heap_jump?.until_ns);
  let chosen = jump;
  const chart = report.heap.length > 0 && heapChart(report, 250, jump, (range) => (chosen = range));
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
      heading("Memory", heapSentence(memory).replace(/\.$/, "") || memoryTotal(report)),
      h("p", { class: "finding" }, `${formatPercent(share)} (${amount}) ${claim} `, siteWords(blamed)),
      ...replicaFindings(memory),
      memoryFigures(report),
      toolbar(action(addressOf("memory"), "Allocators and their stacks", true)),
    ),
    h(
      "div",
      {},
      h("h2", {}, chart ? "Heap after collections" : title),
      chart || siteRanking(sites.slice(0, 4)),
    ),
  );
}

/** @param {Memory} memory */
export function memoryMarkdown(memory) {
  const sections = Object.values(siteLists(memory))
    .filter(({ sites }) => sites.length > 0)
    .flatMap(({ title, sites }, index) => [
      `**${title}**`,
      sites
        .slice(0, 4)
        .map(
          ({ amount, share, blamed }) =>
            `- ${amount} (${formatPercent(share)}): ${codeSpan(frameOf(blamed).name)}`,
        )
        .join("\n"),
      index === 0 && codeBlock(stackLines(sites[0].stack)),
    ]);
  const command = commandLine("memory", memory.report.retained.length > 0 ? "--leaks" : "");
  return ticket(
    ["### Memory", heapSentence(memory), ...memory.replicas.map(codeSpan), ...sections],
    command,
    memory.report.warnings,
  );
}
