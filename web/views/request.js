// One request's timeline, with a typical one beside it.
import { addressOf, noteSettings, numberSetting } from "../address.js";
import { TimeWindow, markPlace, markTitle, rowName, timelineChart } from "../charts/timeline.js";
import { timelineLegend } from "../charts/timeline_paint.js";
import { commandLine, data, endpoints, timelineOf, timelinesOf } from "../data.js";
import { button, checkBox, fill, h } from "../dom.js";
import { counted, formatCount, formatDuration } from "../format.js";
import { action, card, emptyState, heading, meter, table, toolbar } from "../parts/layout.js";
import { blameSpan, chainBlock, codeSpan, ticket } from "../parts/markdown.js";
import { blameWords, chainWithStacks, stackList } from "../parts/stack.js";

/** @typedef {import("../charts/timeline_rows.js").Mark} Mark */
/** @typedef {import("../charts/timeline_rows.js").Row} Row */
/** @typedef {ReturnType<typeof timelineChart>} TimelineChart */

function actorNoun() {
  return data().runtime === "go" ? "goroutine" : "task";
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
    meter(time / timeline.duration_ns, "slow"),
    typical > 0 ? formatDuration(typical) : "0",
    button(blameWords(data().chains[chain]), () => showStep(start), {
      class: "plain clip",
      title: data().chains[chain].headline,
    }),
  ]);
  return card(
    "Where its time went",
    "",
    table(
      [
        ["This request", "number"],
        ["", "meter"],
        ["Typical", "number"],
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
      {},
      chain ? [`${formatDuration(mark.end - mark.start)} of `, blameWords(chain)] : markTitle(mark),
    ),
    h(
      "p",
      { class: "hint" },
      `${markPlace(mark)} ${lane ? "in" : "of"} request ${timeline.id}`,
      row.actor?.goroutine && `; goroutine ${row.actor.goroutine}`,
    ),
    chain ? chainWithStacks(chain) : lane === 0 && stackList(stack),
  ];
}

/** @param {Timeline} timeline @param {Timeline | undefined} typical @param {URLSearchParams} settings */
function timelinePanels(timeline, typical, settings) {
  const time = new TimeWindow(Math.max(timeline.duration_ns, typical?.duration_ns ?? 0));
  time.show(numberSetting(settings, "from") ?? 0, numberSetting(settings, "to") ?? time.whole);
  time.listeners.push(() => {
    const isWhole = time.span >= time.whole;
    noteSettings(
      { from: isWhole ? "" : Math.round(time.from), to: isWhole ? "" : Math.round(time.until) },
      { isGesture: true },
    );
  });

  const detail = h("aside", {
    class: "card detail",
    "aria-label": "The selected step",
    "aria-live": "polite",
  });
  /** @type {Parameters<typeof timelineChart>[3]} */
  const selection = {
    choose(mark, row, owner) {
      selection.mark = mark;
      fill(detail, markDetail(mark, row, owner));
      for (const chart of charts) chart.redraw();
    },
  };
  const withPlumbing = settings.has("helpers");
  const shown = typical ? [timeline, typical] : [timeline];
  const charts = shown.map((each) => timelineChart(each, time, withPlumbing, selection));
  const [own, beside] = charts;
  const showStep = (/** @type {number} */ start) => {
    const step = own.rows[0].marks.findLast((mark) => mark.start <= start);
    if (step) selection.choose(step, own.rows[0], timeline);
  };
  showStep(timeline.parts[0]?.[1] ?? 0);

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
    ),
    plumbing > 0 &&
      checkBox(`Library ${actorNoun()}s`, withPlumbing, (isOn) =>
        location.replace(addressOf("request", timeline.id, { helpers: isOn ? 1 : "" })),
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
  return h(
    "div",
    { class: "with-detail" },
    h("div", {}, picture, partsTable(timeline, showStep), annotationTable(timeline)),
    detail,
  );
}

/** @param {Timeline} timeline @param {string} endpoint */
function requestMarkdown(timeline, endpoint) {
  const { chains } = data();
  const parts = timeline.parts.map(
    ([chain, , time, typical]) =>
      `- ${formatDuration(time)} (typically ${formatDuration(typical)}): ${blameSpan(chains[chain])}`,
  );
  return ticket(
    [
      `### Request ${timeline.id} of ${codeSpan(endpoint)} ${tookWords(timeline)}`,
      parts.join("\n"),
      timeline.parts[0] && chainBlock(chains[timeline.parts[0][0]]),
    ],
    timeline.unfinished
      ? commandLine("report", "-o incident.html")
      : commandLine("latency", `--request ${timeline.id}`),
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
    return { title: "Request", content: [heading("", "Request"), h("div", { class: "card" }, absence)] };
  }
  const endpoint = endpoints()[timeline.endpoint];
  const typical = timelineOf(endpoint.extras.typical_request);
  const siblings = timelinesOf(endpoint.index);
  const neighbour = (/** @type {number} */ by, /** @type {string} */ label) => {
    const other = siblings[siblings.indexOf(timeline) + by];
    return other && action(addressOf("request", other.id), label);
  };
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
        toolbar(neighbour(-1, "← Slower"), neighbour(1, "Faster →")),
      ),
      timelinePanels(timeline, typical === timeline ? undefined : typical, settings),
    ],
    markdown: () => requestMarkdown(timeline, endpoint.name),
  };
}
