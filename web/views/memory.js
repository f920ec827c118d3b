// The heap over time, and the code that allocates, keeps, and sets off collections.
import { addressOf, noteSettings, numberSetting } from "../address.js";
import { heapChart, heapMoment } from "../charts/heap.js";
import { commandLine, data, frameOf, liveTarget } from "../data.js";
import { button, fill, h } from "../dom.js";
import { counted, formatBytes, formatCount, formatDuration, formatPercent } from "../format.js";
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
import { codeBlock, codeSpan, isStackShown, stackLines, ticket } from "../parts/markdown.js";
import { siteWords, stackList } from "../parts/stack.js";

/** @typedef {import("../charts/heap.js").StepRange} StepRange */
/** @typedef {{amount: string, share: number, remark: string, stack: number, blamed: number}} RankedSite */
/** @typedef {{title: string, claim: string, sites: RankedSite[], hint?: string}} SiteList */

const SITES_SHOWN = 8;
const SITES_IN_TICKET = 4;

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
          ? `Of the ${counted(report.collections, "collection")}, ${formatCount(sharing)} began together with another. Those count with that one here.`
          : "",
      sites: triggers,
    },
  };
  return lists;
}

/** Of the whole recording. @param {Memory} memory */
function leadingList(memory) {
  const { retained, inUse, allocations, triggers } = siteLists(memory);
  return [retained, inUse, allocations, triggers].find(({ sites }) => sites.length > 0);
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
function siteCard({ title, hint, sites }, otherwise) {
  return (
    (sites.length > 0 || otherwise) && card(title, hint, sites.length > 0 ? siteRanking(sites) : otherwise)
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

const NOBODY_IN_JUMP = "No code stands out during the jump.";

/** @param {Memory} memory */
function jumpFinding(memory) {
  if (!memory.report.heap_jump) return false;
  const { claim, sites } = siteLists(memory).jump;
  if (sites.length === 0) return h("p", { class: "finding" }, NOBODY_IN_JUMP);
  return h(
    "p",
    { class: "finding" },
    `During the jump, ${sites[0].amount} ${claim} `,
    siteWords(sites[0].blamed),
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
    title: `Who set off the ${counted(collections, "collection")} from ${heapMoment(report, from)} to ${heapMoment(report, to)}`,
    hint: listed < collections ? `Rarer code set off the other ${formatCount(collections - listed)}.` : "",
    claim: "of the collections were set off by",
    sites,
  };
}

/** @param {MemoryReport} report */
function jumpSteps(report) {
  return stepsBetween(report, report.heap_jump?.since_ns, report.heap_jump?.until_ns);
}

/** It opens with the jump selected, unless its address says otherwise. @param {Memory} memory @param {URLSearchParams} settings */
function heapCard(memory, settings) {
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
  // After a stack in the list has been opened, the focus is no longer on the chart.
  then.addEventListener("keydown", ({ key }) => key === "Escape" && clear.click());
  return { element, selection: () => list };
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
  const cards = [
    siteCard(siteLists(memory).jump, false),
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
        heading(
          "",
          "Memory",
          hasHistory && h("p", { class: "finding" }, heapSentence(memory)),
          jumpFinding(memory),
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

/** @param {MemoryReport} report */
function memoryTotal({ in_use_bytes: inUse, allocated_bytes: allocated }) {
  return inUse ? `${formatBytes(inUse)} of the heap is in use` : `${formatBytes(allocated)} was allocated`;
}

/** The first screen of a source that is about memory. @param {Memory} memory */
export function memoryLead(memory) {
  const { report } = memory;
  const { claim, sites, title } = /** @type {SiteList} */ (leadingList(memory));
  const [{ share, amount, blamed }] = sites;
  const jump = jumpSteps(report);
  const overall = `${formatPercent(share)} (${amount}) ${claim}`;
  let chosen = jump;
  const chart = report.heap.length > 0 && heapChart(report, 250, jump, (range) => (chosen = range)).canvas;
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
      jumpFinding(memory),
      // Whoever leads over hours need have had no part in a jump.
      report.heap_jump
        ? h("p", { class: "hint" }, `Over the whole recording, ${overall} ${frameOf(blamed).shortName}.`)
        : h("p", { class: "finding" }, `${overall} `, siteWords(blamed)),
      ...replicaFindings(memory),
      memoryFigures(report),
      toolbar(action(addressOf("memory"), "Allocators and their stacks", true)),
    ),
    h(
      "div",
      {},
      h("h2", {}, chart ? "Heap after collections" : title),
      chart || siteRanking(sites.slice(0, 4)),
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

/** A row comes with its stack if the reader has that open. With none open, the very first does.
 * @param {SiteList[]} lists */
function siteListsMarkdown(lists) {
  const isAnyOpen = lists.some(({ sites }) => sites.some(({ stack }) => isStackShown(stack)));
  const hasStack = (/** @type {RankedSite} */ site) =>
    isAnyOpen ? isStackShown(site.stack) : site === lists[0].sites[0];
  const opened = new Set();
  return lists.flatMap(({ title, hint, sites }) => {
    const told = sites.filter((site, rank) => rank < SITES_IN_TICKET || hasStack(site));
    const rows = told.map(
      ({ amount, share, blamed }) =>
        `- ${amount} (${formatPercent(share)}): ${codeSpan(frameOf(blamed).name)}`,
    );
    const stacks = told.filter((site) => hasStack(site) && !opened.has(site.stack) && opened.add(site.stack));
    return [
      `**${title}**`,
      hint,
      rows.join("\n"),
      ...stacks.map(({ stack, blamed }) => codeBlock(stackLines(stack, blamed))),
    ];
  });
}

/** @param {Memory} sampled Where the bytes' figures are from. @param {SiteList} [selection] */
export function memoryMarkdown(sampled, selection) {
  const { memory = sampled, heap_profile: profile } = data();
  const { jump, triggers } = siteLists(memory);
  const { retained, inUse, allocations } = siteLists(sampled);
  const lists = [jump, selection ?? [], retained, inUse, allocations, triggers]
    .flat()
    .filter(({ sites }) => sites.length > 0);
  const paragraphs = [
    "### Memory",
    heapSentence(memory),
    memory.report.heap_jump && jump.sites.length === 0 && NOBODY_IN_JUMP,
    ...memory.replicas.map(codeSpan),
    ...siteListsMarkdown(lists),
    sampled === profile &&
      `The bytes are from the running service's heap profile, which the recording lacks. To measure them again: ${codeSpan(`longpole memory ${liveTarget()} --leaks`)}`,
  ];
  const command = commandLine("memory", memory.report.retained.length > 0 ? "--leaks" : "");
  const warnings = [...memory.report.warnings, ...(sampled === profile ? sampled.report.warnings : [])];
  return ticket(paragraphs, selection ? undefined : command, warnings);
}
