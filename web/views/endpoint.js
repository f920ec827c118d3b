// One endpoint: its durations, how slow requests differ from typical ones, and its ranked causes.
import { addressOf } from "../address.js";
import { histogramChart } from "../charts/histogram.js";
import { scatterChart } from "../charts/scatter.js";
import { kindLabel } from "../charts/textures.js";
import { data, endpoints, timelineOf, timelinesOf } from "../data.js";
import { h } from "../dom.js";
import { formatCount, formatDuration, formatPercent } from "../format.js";
import {
  endpointCommand,
  endpointFigures,
  endpointMarkdown,
  nextCauseNote,
  nextStepsCard,
  verdictParagraphs,
  withoutPaths,
  withoutRoom,
} from "../parts/finding.js";
import { action, card, clipped, columns, heading, meter, table, toolbar } from "../parts/layout.js";
import { ticket } from "../parts/markdown.js";
import { blameWords, callPath, chainWithStacks } from "../parts/stack.js";
import { unfinishedCard } from "../parts/unfinished.js";
import { endpointsView } from "./endpoints.js";

/** @typedef {import("../data.js").RankedEndpoint} RankedEndpoint */

/** A link, if the page has the request's timeline. @param {string} id */
function requestLink(id) {
  return timelineOf(id) ? h("a", { href: addressOf("request", id) }, id) : id;
}

/** The names of the states of this kind on the endpoint's paths. One kind covers locks, WaitGroups and more.
 * @param {number} endpoint @param {string} kind */
function statesOnPaths(endpoint, kind) {
  const chains = timelinesOf(endpoint).flatMap(({ path }) => path.map(([, , chain]) => data().chains[chain]));
  return chains.filter((chain) => chain.kind === kind).map(({ state }) => state);
}

/** @param {RankedEndpoint} endpoint */
function kindComparison({ index, verdict, extras: { typical = [], slow = [] }, tail_size: tailSize }) {
  const longest = Math.max(...typical, ...slow);
  const bar = (/** @type {string} */ name, /** @type {number} */ time) =>
    h(
      "div",
      { class: "pair" },
      h("span", { class: "faint" }, name),
      meter(time / longest, verdict === "cause_found" ? name : ""),
      h("span", {}, time ? formatDuration(time) : "0"),
    );
  const rows = data()
    .kinds.map(([kind], at) => ({ kind, at, more: slow[at] - typical[at] }))
    .filter(({ at }) => Math.max(slow[at], typical[at]) > longest / 500)
    .sort((one, other) => other.more - one.more)
    .map(({ kind, at, more }) => [
      kindLabel(kind, statesOnPaths(index, kind)),
      [bar("slow", slow[at]), bar("typical", typical[at])],
      (more > 0 ? "+" : "") + formatDuration(more),
    ]);
  return card(
    "Slow beside typical",
    `Mean time on the critical path, in the slowest ${formatCount(tailSize)} and in the middle half. Outliers are scaled down.`,
    table(
      [
        ["Kind of time", "text"],
        ["", "meter"],
        ["Difference", "number"],
      ],
      rows,
    ),
    toolbar(
      action(
        addressOf("flames", "slow-minus-typical", { endpoint: index }),
        "The difference as a flame graph",
      ),
    ),
  );
}

/** @param {RankedEndpoint} endpoint @param {Cause} cause @param {number} rank */
function causeItem(endpoint, cause, rank) {
  const words = endpoint.extras.causes?.[rank];
  if (!words) return false;
  const example = timelineOf(endpoint.extras.examples?.[rank]);
  const isCause = endpoint.verdict === "cause_found";
  return h(
    "li",
    {},
    h(
      "details",
      { open: isCause && (rank === 0 || cause.share >= 0.25) },
      h(
        "summary",
        { class: "ranked" },
        h("strong", { class: "amount" }, formatDuration(cause.excess_ns)),
        h("span", { class: "share" }, formatPercent(cause.share)),
        h("span", { class: "what" }, blameWords(words)),
      ),
      h(
        "p",
        {},
        words.backlog && `${words.backlog} `,
        `In ${formatCount(cause.tail_requests)} of ${formatCount(endpoint.tail_size)} slow requests, such as `,
        requestLink(example?.id ?? cause.example),
        isCause && [". Without it, expect p99 near ", h("strong", {}, formatDuration(cause.p99_without_ns))],
        ".",
      ),
      callPath(words),
      words.chain !== undefined && chainWithStacks(data().chains[words.chain], isCause),
    ),
  );
}

/** Like the command line, this ranks no causes if there are too few requests.
 * @param {RankedEndpoint} endpoint */
function causeList(endpoint) {
  if (endpoint.verdict === "too_few_requests" || endpoint.causes.length === 0) return false;
  const isClear = endpoint.verdict === "cause_found";
  return card(
    isClear ? "Causes" : "The largest differences",
    isClear
      ? "By how much longer they make a slow request than a typical one."
      : "None is large or common enough to be called a cause.",
    h(
      "ol",
      { class: "ranking" },
      endpoint.causes.map((cause, rank) => causeItem(endpoint, cause, rank)),
    ),
    nextCauseNote(endpoint),
  );
}

/** @param {RankedEndpoint} endpoint */
function typicalList({ typical, extras }) {
  const rows = (extras.typical_parts ?? []).map((words, rank) => [
    formatDuration(typical[rank].mean_ns),
    formatPercent(typical[rank].share),
    h("div", { class: "wrap" }, blameWords(words), callPath(words)),
  ]);
  return (
    rows.length > 0 &&
    card(
      "A typical request",
      "Where the middle half of the requests spend their time.",
      table(
        [
          ["Time", "number"],
          ["Share", "number"],
          ["", "name"],
        ],
        rows,
      ),
    )
  );
}

/** @param {RankedEndpoint} endpoint */
function slowestList({ slowest, extras }) {
  const rows = slowest.map(({ id, duration_ns: duration, parts: [part] }, rank) => [
    requestLink(id),
    formatDuration(duration),
    part && formatDuration(part.duration_ns),
    part && clipped(extras.slowest?.[rank][0].headline ?? ""),
  ]);
  return card(
    "Slowest requests",
    "",
    table(
      [
        ["Request", "text"],
        ["Took", "number"],
        ["Of which", "number"],
        ["", "name"],
      ],
      rows,
    ),
  );
}

/** @param {RankedEndpoint} endpoint */
function endpointDetail(endpoint) {
  if (!endpoint.extras.histogram) return h("div", { class: "card" }, withoutRoom(endpoint));
  if (endpoint.requests === 0) return false;
  const charts = columns(
    card(
      "How long requests took",
      "",
      histogramChart(endpoint, 190),
      h("p", { class: "caption" }, "Requests by duration. Both scales are logarithmic."),
    ),
    card("Requests over time", "", scatterChart(endpoint, 190)),
  );
  if (!data().can_explain)
    return [charts, columns(slowestList(endpoint), h("div", { class: "card" }, withoutPaths()))];
  const causes = causeList(endpoint);
  // With only a handful of requests, none is typical, so there is nothing to compare.
  const comparison = endpoint.extras.typical?.some(Boolean) && kindComparison(endpoint);
  return [
    charts,
    causes
      ? columns(causes, h("div", {}, comparison, slowestList(endpoint)))
      : columns(slowestList(endpoint), comparison),
    typicalList(endpoint),
  ];
}

/** @param {Address} address @returns {View} */
export function endpointView(address) {
  const endpoint = endpoints().find(({ index }) => String(index) === address.subject);
  if (!endpoint) return endpointsView(address);
  return {
    title: endpoint.shortName,
    content: [
      h(
        "div",
        { class: "masthead" },
        heading(h("a", { href: addressOf("endpoints") }, "Endpoints"), endpoint.shortName),
        endpointFigures(endpoint, false),
      ),
      unfinishedCard(endpoint),
      verdictParagraphs(endpoint),
      data().can_explain && nextStepsCard(endpoint),
      endpointDetail(endpoint),
    ],
    markdown: () => ticket(endpointMarkdown(endpoint), endpointCommand(endpoint)),
  };
}
