// The finding and an endpoint's verdict, in the words of the command line.
import { addressOf } from "../address.js";
import { commandLine, data, liveTarget, runtime, runtimes, shellWord } from "../data.js";
import { h } from "../dom.js";
import { counted, formatCount, formatDuration, formatPercent } from "../format.js";
import { card, commandBlock, emptyState, figures } from "./layout.js";
import { blameSpan, chainBlock, codeSpan, isStackShown } from "./markdown.js";
import { blameWords, wholeWords } from "./stack.js";
import { unfinishedMarkdown } from "./unfinished.js";

/** @typedef {import("../data.js").RankedEndpoint} RankedEndpoint */

const ONLY_PERCENTILES = "Only percentiles: the recording lacks the events or names that would explain them.";

/** @param {RankedEndpoint} endpoint */
function verdictSentence({ extras }) {
  return data().can_explain ? `${extras.verdict}.` : ONLY_PERCENTILES;
}

/** @param {Cause} cause */
function shareClause(cause) {
  return `${formatDuration(cause.excess_ns)} of that (${formatPercent(cause.share)}) is`;
}

/** @param {{text: string, next: string}} finding */
export function findingParagraphs({ text, next }) {
  return [
    h("p", { class: "finding" }, wholeWords(text)),
    h("p", { class: "next-step" }, h("strong", {}, "Next: "), next),
  ];
}

/** @param {{text: string, next: string}} finding */
export function findingMarkdown({ text, next }) {
  return [`Finding: ${codeSpan(text)}`, `Next: ${codeSpan(next)}`];
}

/** What qualifies any answer about an endpoint. @param {RankedEndpoint} endpoint */
export function caveatParagraphs({ extras: { baseline, replicas = [] } }) {
  return [
    ...replicas.map((sentence) => h("p", { class: "finding" }, sentence)),
    baseline && h("p", { class: "hint" }, baseline),
  ];
}

/** @param {RankedEndpoint} endpoint */
export function verdictParagraphs(endpoint) {
  const { two_speeds: speeds, causes, brief } = endpoint.extras;
  const blame = causes?.[0] ?? { headline: brief, location: "" };
  return [
    speeds && h("p", { class: "finding" }, speeds.lead, blameWords(speeds)),
    h(
      "p",
      { class: "finding" },
      verdictSentence(endpoint),
      endpoint.verdict === "cause_found" && [` ${shareClause(endpoint.causes[0])} `, blameWords(blame)],
    ),
    caveatParagraphs(endpoint),
  ];
}

/** The cause that would lead once the first is fixed. @param {RankedEndpoint} endpoint */
export function nextCauseNote({ next_cause: next, extras }) {
  return (
    next &&
    extras.next_cause &&
    h(
      "p",
      { class: "next" },
      `Next, in other requests: ${formatDuration(next.excess_ns)} of `,
      blameWords(extras.next_cause),
    )
  );
}

/** @param {RankedEndpoint} endpoint @param {boolean} isBrief */
export function endpointFigures(endpoint, isBrief) {
  const hasCause = endpoint.verdict === "cause_found";
  if (endpoint.unfinished) {
    const { queued, count, oldest_ns: oldest } = endpoint.unfinished;
    return figures([
      [queued ? "Queued" : "Stuck", formatCount(count), "bad"],
      ["Oldest", formatDuration(oldest)],
      ["Finished", formatCount(endpoint.requests)],
      endpoint.requests > 0 && ["Their p50", formatDuration(endpoint.p50_ns)],
      endpoint.requests > 0 && ["Their p99", formatDuration(endpoint.p99_ns)],
    ]);
  }
  return figures([
    ["Requests", formatCount(endpoint.requests)],
    ["p50", formatDuration(endpoint.p50_ns)],
    !isBrief && ["p90", formatDuration(endpoint.p90_ns)],
    ["p99", formatDuration(endpoint.p99_ns), hasCause ? "bad" : undefined],
    !(isBrief && hasCause) && ["Max", formatDuration(endpoint.max_ns)],
    hasCause && ["p99 without the cause", formatDuration(endpoint.causes[0].p99_without_ns), "good"],
  ]);
}

/** The advice for an endpoint that has no clear cause.
 * @param {RankedEndpoint} endpoint @returns {{advice: string, command?: string, link?: Child}[]} */
function nextSteps({ verdict, index, p99_ns: p99, extras, unfinished }) {
  if (verdict === "cause_found" || unfinished) return [];
  const target = liveTarget();
  const limit = `${Number(Math.ceil((3 * p99) / 1e6).toPrecision(1))}ms`;
  const flameGraph = addressOf("flames", "critical-path", { endpoint: index });
  return [
    verdict === "too_few_requests" && {
      advice: "To rank its causes, capture more of its requests:",
      command: `longpole report ${target} --duration 1m -o incident.html`,
    },
    !data().can_explain && {
      advice: "To explain these requests, trace the running service:",
      command: `longpole report ${target} -o incident.html`,
    },
    {
      advice:
        "If it is slow at other times, this recording missed that. Save the seconds around the next slow request:",
      command: `longpole record ${target} --slower-than ${limit}`,
    },
    extras.flames !== undefined && {
      advice: "If all its requests are too slow, see where their time goes.",
      link: h("a", { href: flameGraph }, "Flame graph of the critical path"),
    },
    extras.flames !== undefined && {
      advice: "If it was faster before, compare with a recording from then:",
      command: `longpole diff BEFORE ${data().recordings?.length === 1 && data().arguments ? data().arguments : "AFTER"}${data().flags}`,
    },
  ].flatMap((step) => step || []);
}

/** @param {RankedEndpoint} endpoint */
export function nextStepsCard(endpoint) {
  const items = nextSteps(endpoint).map(({ advice, command, link }) =>
    h("li", {}, advice, " ", link, command && commandBlock(command)),
  );
  return items.length > 0 && card("What to do next", "", h("ul", { class: "steps" }, items));
}

/** @param {RankedEndpoint} endpoint */
export function endpointCommand({ name }) {
  return commandLine("latency", `--endpoint ${shellWord(name)}`);
}

/** @param {RankedEndpoint} endpoint */
export function endpointMarkdown(endpoint) {
  const percentiles = /** @type {const} */ (["p50", "p90", "p99", "max"]).map(
    (name) => `${name} ${formatDuration(endpoint[`${name}_ns`])}`,
  );
  const speeds = endpoint.extras.two_speeds;
  const causes = endpoint.verdict === "cause_found" ? endpoint.causes : [];
  return [
    `### ${codeSpan(endpoint.name)}`,
    ...unfinishedMarkdown(endpoint),
    endpoint.requests > 0 && `${counted(endpoint.requests, "request")}: ${percentiles.join(", ")}.`,
    endpoint.extras.baseline,
    ...(endpoint.extras.replicas ?? []).map(codeSpan),
    speeds && speeds.lead + blameSpan(speeds),
    verdictSentence(endpoint),
    ...causes.flatMap((cause, index) => {
      const words = endpoint.extras.causes?.[index];
      const chain = words?.chain === undefined ? undefined : data().chains[words.chain];
      const isOpen = chain?.links.some(([, stack]) => isStackShown(stack));
      if (!words || (index > 0 && cause.share < 0.1 && !isOpen)) return [];
      return [
        `**${shareClause(cause)}** ${blameSpan(words)}. ${words.backlog && words.backlog + " "}` +
          `In ${formatCount(cause.tail_requests)} of ${formatCount(endpoint.tail_size)} slow requests, ` +
          `such as ${cause.example}. Without it, expect p99 near **${formatDuration(cause.p99_without_ns)}**.`,
        words.path && codeSpan(words.path),
        chain && chainBlock(chain),
      ];
    }),
    nextSteps(endpoint)
      .map(({ advice, command }) => `- ${advice}${command ? ` ${codeSpan(command)}` : ""}`)
      .join("\n"),
  ];
}

/** For a page without requests: what to record to get some. */
export function withoutRequests() {
  const { no_latency: absence, description } = data();
  if (absence) return emptyState(absence[0], absence[1]);
  const targets = runtime() ? [liveTarget()] : runtimes().map(({ target }) => target);
  return emptyState(
    `${description} has no requests`,
    "Trace the running service to see what slow requests wait for:",
    ...targets.map((target) => `longpole report ${target} -o incident.html`),
  );
}

/** For a recording that can time its requests, but not explain them. */
export function withoutPaths() {
  const command = "longpole report PID -o incident.html";
  return emptyState("The recording has no critical paths", `${ONLY_PERCENTILES} Record them with:`, command);
}

/** For an endpoint past the page's limit. @param {RankedEndpoint} endpoint */
export function withoutRoom(endpoint) {
  return emptyState(
    "The page had no room for this endpoint's detail",
    "The command line has it:",
    endpointCommand(endpoint),
  );
}
