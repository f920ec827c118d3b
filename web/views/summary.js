// The first screen: the answer, and what it rests on.
import { addressOf } from "../address.js";
import { scatterChart } from "../charts/scatter.js";
import { commandLine, data, endpoints, exampleOf, leadingWarnings, offenderOf } from "../data.js";
import { h } from "../dom.js";
import { capitalized, counted, formatBytes } from "../format.js";
import {
  caveatParagraphs,
  endpointFigures,
  endpointMarkdown,
  findingMarkdown,
  findingParagraphs,
  nextCauseNote,
  nextStepsCard,
  withoutRequests,
} from "../parts/finding.js";
import { action, card, clipped, heading, table, toolbar, warningList } from "../parts/layout.js";
import { chainBlock, codeSpan, ticket } from "../parts/markdown.js";
import { hasMemoryFault } from "../parts/footprint.js";
import { hasMemoryAnswer } from "../parts/memory_sites.js";
import { memoryMarkdown } from "../parts/memory_ticket.js";
import { callPath, chainSentences, chainWithStacks } from "../parts/stack.js";
import { oldestRequestAction } from "../parts/unfinished.js";
import { endpointTable } from "./endpoints.js";
import { profileLead } from "./flames.js";
import { memoryLead } from "./memory.js";

const ENDPOINTS_IN_SUMMARY = 8;

/** @param {Finding} finding @param {import("../data.js").RankedEndpoint} worst */
function backlogLead(finding, worst) {
  const cause = worst.extras.unfinished?.causes[0];
  return h(
    "section",
    { class: "card lead" },
    h(
      "div",
      {},
      heading(finding.basis === "overload" ? "Overloaded" : "Requests are stuck", worst.shortName),
      findingParagraphs(finding),
      data().earlier_requests && h("p", { class: "hint" }, data().earlier_requests),
      endpointFigures(worst, true),
      toolbar(
        oldestRequestAction(worst, true),
        action(addressOf("endpoint", worst.index), "All causes and stacks"),
      ),
    ),
    cause?.chain !== undefined &&
      h(
        "div",
        {},
        h("h2", {}, "What holds them up"),
        callPath(cause),
        chainWithStacks(data().chains[cause.chain]),
      ),
  );
}

/** @param {Finding} finding
 * @param {import("../data.js").RankedEndpoint} worst The endpoint that the finding is about.
 * @param {number} count The total number of endpoints. */
function latencyLead(finding, worst, count) {
  if (finding.basis === "unfinished" || finding.basis === "overload") return backlogLead(finding, worst);
  const hasCause = finding.basis === "tail";
  const { causes, two_speeds: speeds, typical_parts: typical } = worst.extras;
  const chain = hasCause ? causes?.[0].chain : undefined;
  const example = exampleOf(worst);
  const rank =
    count === 1 ? "The only endpoint" : `${hasCause ? "The worst" : "One"} of ${counted(count, "endpoint")}`;
  return h(
    "section",
    { class: "card lead" },
    h(
      "div",
      {},
      heading(rank, worst.shortName),
      findingParagraphs(finding),
      caveatParagraphs(worst),
      callPath(hasCause ? causes?.[0] : (speeds ?? typical?.[0])),
      chain !== undefined && chainSentences(data().chains[chain]),
      endpointFigures(worst, true),
      nextCauseNote(worst),
      toolbar(
        example &&
          action(
            addressOf("request", example.id),
            hasCause ? "See a slow request" : "See the slowest request",
            true,
          ),
        action(
          addressOf("endpoint", worst.index),
          hasCause ? "All causes and stacks" : "More on this endpoint",
        ),
      ),
    ),
    h("div", {}, h("h2", {}, "Its requests over time"), scatterChart(worst, 270)),
  );
}

/** @param {Snapshot} snapshot */
function snapshotAction(snapshot, isPrimary = false) {
  const offender = offenderOf(snapshot);
  if (offender) return action(addressOf("request", offender.id), "See the request", isPrimary);
  return (
    ["heap", "gc_rate", "rss"].includes(snapshot.trigger) &&
    action(addressOf("memory"), "See the heap", isPrimary)
  );
}

/** @param {Snapshot} snapshot */
function offendersChain(snapshot) {
  const part = offenderOf(snapshot)?.parts[0];
  return part && data().chains[part[0]];
}

/** @param {Snapshot} snapshot */
function snapshotTime({ time }) {
  return `${time.slice(0, 19).replace("T", " ")} UTC`;
}

/** Replicas in containers share a target's name, and differ by host.
 * @param {Snapshot} snapshot */
function originOf({ host, target }) {
  return host && data().snapshots.some((other) => other.host !== host) ? `${host}/${target}` : target;
}

/** The newest snapshot leads, unless it is one of several and was only requested: the
 * pooled answer says more. */
function leadingSnapshot() {
  const { snapshots } = data();
  return snapshots.length > 1 && ["http", "signal"].includes(snapshots[0].trigger) ? undefined : snapshots[0];
}

/** @param {Snapshot} snapshot @param {number} count The total number of snapshots. */
function snapshotLead(snapshot, count) {
  const chain = offendersChain(snapshot);
  const which = count === 1 ? "Snapshot of" : `The newest of ${counted(count, "snapshot")}, from`;
  const growth = snapshot.heap_growth.slice(0, 5).map(([name, bytes]) => [formatBytes(bytes), clipped(name)]);
  return h(
    "section",
    { class: "card lead" },
    h(
      "div",
      {},
      heading(`${which} ${originOf(snapshot)}, at ${snapshotTime(snapshot)}`, snapshot.reason),
      h("p", { class: "finding" }, snapshot.answer),
      toolbar(snapshotAction(snapshot, true)),
    ),
    chain && h("div", {}, h("h2", {}, "What held it up"), chainWithStacks(chain)),
    growth.length > 0 &&
      h(
        "div",
        {},
        h("h2", {}, "Since recording began"),
        table(
          [
            ["Heap gained", "number"],
            ["Allocated by", "name"],
          ],
          growth,
        ),
      ),
  );
}

/** @param {string} title @param {Snapshot[]} snapshots */
function snapshotList(title, snapshots) {
  const rows = snapshots.map((each) => [
    snapshotTime(each),
    clipped(originOf(each)),
    h("span", { class: "wrap" }, each.reason),
    h("span", { class: "wrap" }, each.answer),
    snapshotAction(each),
  ]);
  return card(
    title,
    "",
    table(
      [
        ["Time", "text"],
        ["From", "short-name"],
        ["Trigger", "short-name"],
        ["Answer", "name"],
        ["", "number"],
      ],
      rows,
    ),
  );
}

/** @param {Address} address @returns {View} */
export function summaryView({ settings }) {
  const { snapshots, memory, heap_profile: heapProfile, profiles, no_latency: absence } = data();
  const all = endpoints();
  const finding = data().latency?.finding;
  const worst = all[data().finding_endpoint ?? 0];
  const others = all.filter((each) => each !== worst).slice(0, ENDPOINTS_IN_SUMMARY);
  const ofMemory = [heapProfile, memory].find((each) => each && hasMemoryAnswer(each));
  const snapshot = leadingSnapshot();
  const isAboutMemory = all.length === 0 || ["heap", "gc_rate", "rss"].includes(snapshot?.trigger ?? "");
  const ofProfile =
    all.length === 0 && profiles.length > 0 && (!ofMemory || profiles[0].type === "cpu")
      ? profileLead(profiles[0], settings)
      : undefined;
  const leads = [
    snapshot && snapshotLead(snapshot, snapshots.length),
    isAboutMemory && ofMemory && memoryLead(ofMemory),
    finding && latencyLead(finding, worst, all.length),
    !isAboutMemory && ofMemory && hasMemoryFault(ofMemory) && memoryLead(ofMemory),
    ofProfile?.element,
  ].filter(Boolean);
  // Only the first answer keeps its h1, so that the page has one main heading.
  for (const title of leads.slice(1).flatMap((lead) => (lead ? [...lead.querySelectorAll("h1")] : [])))
    title.replaceWith(h("h2", { class: "title" }, title.textContent));
  return {
    title: capitalized(snapshot?.reason ?? worst?.shortName ?? "Summary"),
    content: [
      warningList(leadingWarnings()),
      leads,
      !snapshot && finding && nextStepsCard(worst),
      snapshots.length > 1 &&
        (snapshot
          ? snapshotList("Earlier snapshots", snapshots.slice(1))
          : snapshotList("Snapshots", snapshots)),
      others.length > 0 &&
        card(
          "Other endpoints",
          "",
          endpointTable(others),
          all.length > others.length + 1 &&
            toolbar(action(addressOf("endpoints"), `All ${counted(all.length, "endpoint")}`)),
        ),
      leads.length === 0 && card("Requests", "", withoutRequests()),
      leads.length > 0 &&
        absence &&
        h(
          "p",
          { class: "hint" },
          "The recording has no requests to explain. ",
          h("a", { href: addressOf("endpoints") }, "See why, and what to record."),
        ),
    ],
    markdown() {
      if (snapshot) return snapshotMarkdown(snapshot);
      if (finding)
        return ticket([...findingMarkdown(finding), ...endpointMarkdown(worst)], commandLine("latency"));
      if (ofMemory) return memoryMarkdown(ofMemory);
      return ofProfile?.markdown() ?? ticket(["The recording gives no answer."]);
    },
  };
}

/** @param {Snapshot} snapshot */
function snapshotMarkdown(snapshot) {
  const chain = offendersChain(snapshot);
  return ticket([
    `### Snapshot of ${codeSpan(originOf(snapshot))} at ${codeSpan(snapshotTime(snapshot))}`,
    `Trigger: ${codeSpan(snapshot.reason)}`,
    `Answer: ${codeSpan(snapshot.answer)}`,
    chain && chainBlock(chain),
  ]);
}
