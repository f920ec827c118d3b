// One request's timeline, with a typical one beside it.
import { addressOf, addressWith, noteSettings, numberSetting } from "../address.js";
import { TimeWindow, markPlace, markTitle, rowName, timelineChart } from "../charts/timeline.js";
import { timelineLegend } from "../charts/timeline_paint.js";
import { commandLine, data, endpoints, runtime, timelineOf, timelinesOf } from "../data.js";
import { button, checkBox, fill, h } from "../dom.js";
import { counted, formatCount, formatDuration } from "../format.js";
import { card, emptyState, heading, keyHints, meter, table, toolbar } from "../parts/layout.js";
import { blameSpan, chainBlock, codeBlock, codeSpan, stackLines, ticket } from "../parts/markdown.js";
import { blameWords, chainWithStacks, stackList } from "../parts/stack.js";

/** @typedef {import("../charts/timeline_rows.js").Mark} Mark */
/** @typedef {import("../charts/timeline_rows.js").Row} Row */
/** @typedef {ReturnType<typeof timelineChart>} TimelineChart */
/** @typedef {{mark: Mark, owner: Timeline}} ChosenBar */

function actorNoun() {
  return runtime()?.timeline_row ?? "task";
}

/** Whether to mark culprits. None is marked in a request of ordinary duration for its endpoint's verdict.
 * @param {Timeline} timeline */
function isSuspect({ featured, endpoint, duration_ns: duration }) {
  const { verdict, p50_ns: p50, p90_ns: p90, p99_ns: p99 } = endpoints()[endpoint];
  const ordinary = {
    cause_found: Math.min(p90, 1.2 * p50),
    no_clear_cause: 3 * p99,
    too_few_requests: 3 * p50,
  };
  return featured || duration > ordinary[verdict];
}

/** How to read this timeline, for someone new to critical paths. @param {TimelineChart} chart */
function timelineLesson({ fanOut }) {
  if (!fanOut) {
    return "The thick bars are the critical path: at each moment, whoever the request was really waiting for. Only shortening those makes it faster.";
  }
  const others = fanOut.others.length;
  return [
    `The request ran ${counted(others + 1, actorNoun())} side by side and waited for the last, `,
    h("strong", {}, rowName(fanOut.last)),
    `. Only that one is on the critical path, drawn thick. Making the other${others === 1 ? "" : "s"} faster would gain nothing.`,
  ];
}

/** @param {Timeline} timeline */
function timelineOmissions({ simplified, actors_left_out: leftOut, id }) {
  return (
    (simplified || leftOut > 0) &&
    h(
      "p",
      { class: "caption" },
      leftOut > 0 && `${formatCount(leftOut)} more ${actorNoun()}s are left out. `,
      simplified && "Brief steps are merged or left out. ",
      "For the whole path: ",
      h("code", {}, commandLine("latency", `--request ${id} --all`)),
    )
  );
}

/** @param {Timeline} timeline @param {(start: number) => void} showStep */
function partsTable(timeline, showStep) {
  const rows = timeline.parts.map(([chain, start, time, typical]) => [
    formatDuration(time),
    meter(time / timeline.duration_ns, isSuspect(timeline) ? "slow" : ""),
    typical > 0 ? formatDuration(typical) : "0",
    (time > typical ? "+" : "") + formatDuration(time - typical),
    button(blameWords(data().chains[chain]), () => showStep(start), {
      class: "plain clip",
      title: data().chains[chain].headline,
    }),
  ]);
  const differences = timeline.parts.map(([, , time, typical]) => time - typical);
  const isByDifference = differences.every((each, rank) => rank === 0 || each <= differences[rank - 1]);
  return card(
    "Where its time went",
    `${isByDifference ? "The largest difference from a typical request" : "The longest"} comes first. Click one to see its longest step.`,
    table(
      [
        ["This request", "number"],
        ["", "meter"],
        ["Typical", "number"],
        ["Difference", "number"],
        ["", "name"],
      ],
      rows,
    ),
  );
}

/** @param {Timeline} timeline */
function annotationTable({ annotations }) {
  const rows = annotations.map(([start, duration, type, , name, message]) => [
    formatDuration(start),
    type !== "log" && formatDuration(duration),
    type,
    h("span", { class: "wrap" }, [name, message].filter(Boolean).join(": ")),
  ]);
  const list = table(
    [
      ["At", "number"],
      ["Took", "number"],
      ["", "text"],
      ["", "name"],
    ],
    rows,
  );
  return (
    rows.length > 0 &&
    card("Regions and logs", "", h("div", { class: "scrolls", tabindex: rows.length > 10 && 0 }, list))
  );
}

/** @param {Mark} mark @param {Row} row @param {Timeline} timeline */
function markDetail(mark, row, timeline) {
  const { chain, stack, lane } = mark;
  return [
    h(
      "h2",
      { class: isSuspect(timeline) && "suspect" },
      chain ? [`${formatDuration(mark.end - mark.start)} of `, blameWords(chain)] : markTitle(mark),
    ),
    h(
      "p",
      { class: "hint" },
      `${markPlace(mark)} ${lane ? "in" : "of"} request ${timeline.id}`,
      row.actor?.goroutine && `; goroutine ${row.actor.goroutine}`,
    ),
    chain ? chainWithStacks(chain, isSuspect(timeline)) : lane === 0 && stackList(stack),
  ];
}

/** @param {Timeline} timeline @param {Timeline | undefined} typical @param {URLSearchParams} settings */
function timelinePanels(timeline, typical, settings) {
  const time = new TimeWindow(Math.max(timeline.duration_ns, typical?.duration_ns ?? 0));
  time.show(numberSetting(settings, "from") ?? 0, numberSetting(settings, "to") ?? time.whole);
  time.listeners.push(() => {
    const isWhole = time.span >= time.whole;
    noteSettings({ from: isWhole ? "" : Math.round(time.from), to: isWhole ? "" : Math.round(time.until) });
  });

  const detail = h("aside", {
    class: "card detail",
    "aria-label": "The selected step",
    "aria-live": "polite",
  });
  /** @type {ChosenBar | undefined} */
  let chosen;
  const select = (/** @type {Mark} */ mark, /** @type {Row} */ row, /** @type {Timeline} */ owner) => {
    chosen = { mark, owner };
    selection.mark = mark;
    fill(detail, markDetail(mark, row, owner));
    for (const chart of charts) chart.redraw();
  };
  /** @type {Parameters<typeof timelineChart>[3]} */
  const selection = {
    choose(mark, row, owner) {
      select(mark, row, owner);
      noteSettings({ bar: [shown.indexOf(owner), row.index, row.marks.indexOf(mark)].join(".") });
    },
  };
  const withPlumbing = settings.has("helpers");
  const shown = typical ? [timeline, typical] : [timeline];
  const charts = shown.map((each) => timelineChart(each, time, withPlumbing, selection));
  const [own, beside] = charts;
  const stepAt = (/** @type {number} */ start) => own.rows[0].marks.findLast((mark) => mark.start <= start);
  const showStep = (/** @type {number} */ start) => {
    const step = stepAt(start);
    if (!step) return;
    time.reveal(step.start, step.end);
    own.choose(own.rows[0], step);
    own.element.querySelector("li")?.scrollIntoView({ block: "nearest" });
  };
  const [chartIndex, rowIndex, markIndex] = (settings.get("bar") ?? "").split(".").map(Number);
  const namedRow = charts[chartIndex]?.rows.find(({ index }) => index === rowIndex);
  const firstStep = stepAt(timeline.parts[0]?.[1] ?? 0);
  if (namedRow?.marks[markIndex]) select(namedRow.marks[markIndex], namedRow, shown[chartIndex]);
  else if (firstStep) select(firstStep, own.rows[0], timeline);

  const plumbing = own.plumbing + (beside?.plumbing ?? 0);
  const controls = toolbar(
    button("+", () => time.zoom(2), { "aria-label": "Zoom in" }),
    button("−", () => time.zoom(0.5), { "aria-label": "Zoom out" }),
    button("Fit", () => time.reset()),
  );
  const hints = toolbar(
    h(
      "span",
      { class: "caption grow" },
      "Click a bar for its stack. Drag to pan, and Ctrl+wheel or double-click to zoom.",
      keyHints([
        ["← → ↑ ↓", "step"],
        ["+ -", "zoom"],
        ["a d", "pan"],
        ["Enter", "fit the step"],
        ["0", "fit all"],
      ]),
    ),
    plumbing > 0 &&
      checkBox(`Library ${actorNoun()}s`, withPlumbing, (isOn) =>
        location.replace(addressWith({ helpers: isOn ? 1 : "" })),
      ),
  );
  const marks = charts.flatMap(({ rows }) => rows.flatMap((row) => row.marks));
  const picture = h(
    "section",
    { class: "card" },
    h("div", { class: "masthead lesson" }, h("p", {}, timelineLesson(own)), controls),
    own.element,
    timelineLegend(shown, marks).map((items) => h("p", { class: "legend" }, items)),
    timelineOmissions(timeline),
    typical && [
      h(
        "h2",
        { class: "beside" },
        "A typical request, ",
        h("a", { href: addressOf("request", typical.id) }, typical.id),
        `, took ${formatDuration(typical.duration_ns)}`,
        h("span", { class: "faint" }, " (to the same scale)"),
      ),
      beside.element,
    ],
    hints,
  );
  const element = h(
    "div",
    { class: "with-detail" },
    h("div", {}, picture, partsTable(timeline, showStep), annotationTable(timeline)),
    detail,
  );
  return { element, chosen: () => chosen };
}

/** @param {Mark} mark @param {Timeline} timeline */
function markMarkdown(mark, timeline) {
  return [
    `**${markPlace(mark)} ${mark.lane ? "in" : "of"} request ${timeline.id}:** ${codeSpan(markTitle(mark))}`,
    mark.chain ? chainBlock(mark.chain) : codeBlock(stackLines(mark.stack, 0)),
  ];
}

/** @param {Timeline} timeline @param {string} endpoint @param {ChosenBar | undefined} chosen */
function requestMarkdown(timeline, endpoint, chosen) {
  const isOnPath = !chosen || (chosen.owner === timeline && chosen.mark.type === "step");
  const { chains } = data();
  const parts = timeline.parts.map(
    ([chain, , time, typical]) =>
      `- ${formatDuration(time)} (typically ${formatDuration(typical)}): ${blameSpan(chains[chain])}`,
  );
  return ticket(
    [
      `### Request ${timeline.id} of ${codeSpan(endpoint)} ${tookWords(timeline)}`,
      parts.join("\n"),
      ...(chosen ? markMarkdown(chosen.mark, chosen.owner) : []),
    ],
    // The command line draws only the path of a finished request, and not what ran beside it.
    timeline.unfinished || !isOnPath ? undefined : commandLine("latency", `--request ${timeline.id}`),
  );
}

/** @param {Timeline} timeline */
function tookWords({ unfinished, duration_ns: duration }) {
  return `${unfinished ? "was still running after" : "took"} ${formatDuration(duration)}`;
}

/** @param {Address} address @returns {View} */
export function requestView({ subject, settings }) {
  const timeline = timelineOf(subject);
  if (!timeline) {
    const id = /^[\d@a-f-]+$/.test(subject) ? subject : "ID";
    const advice = "It keeps the slowest requests and some of every duration. The command line draws any:";
    const absence = emptyState(
      "This page has no timeline of that request",
      advice,
      commandLine("latency", `--request ${id}`),
    );
    return {
      title: "Request",
      content: [heading("", "Request"), h("div", { class: "card" }, absence)],
      markdown: () =>
        ticket(["The page has no timeline of that request."], commandLine("latency", `--request ${id}`)),
    };
  }
  const endpoint = endpoints()[timeline.endpoint];
  const typical = timelineOf(endpoint.extras.typical_request);
  const siblings = timelinesOf(endpoint.index);
  const neighbour = (/** @type {number} */ by, /** @type {string} */ id, /** @type {string} */ label) => {
    const other = siblings[siblings.indexOf(timeline) + by];
    const way = other ? { href: addressOf("request", other.id) } : { "aria-disabled": "true", tabindex: -1 };
    return h("a", { id, class: "action", ...way }, label);
  };
  const panels = timelinePanels(timeline, typical === timeline ? undefined : typical, settings);
  return {
    title: `Request ${timeline.id}`,
    content: [
      h(
        "div",
        { class: "masthead" },
        heading(
          h("a", { href: addressOf("endpoint", endpoint.index), title: endpoint.name }, endpoint.shortName),
          [
            `Request ${timeline.id} ${tookWords(timeline)}`,
            typical === timeline && h("span", { class: "faint" }, ", which is typical"),
          ],
        ),
        toolbar(neighbour(-1, "slower", "← Slower"), neighbour(1, "faster", "Faster →")),
      ),
      panels.element,
    ],
    markdown: () => requestMarkdown(timeline, endpoint.name, panels.chosen()),
  };
}
