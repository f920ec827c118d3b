// Every endpoint, worst first.
import { addressOf, noteSettings } from "../address.js";
import { commandLine, data, endpoints } from "../data.js";
import { fill, h, searchBox } from "../dom.js";
import { counted, formatCount, formatDuration } from "../format.js";
import { withoutRequests } from "../parts/finding.js";
import { card, clipped, heading, table, toolbar } from "../parts/layout.js";
import { codeSpan, ticket } from "../parts/markdown.js";

/** @param {import("../data.js").RankedEndpoint[]} list */
export function endpointTable(list) {
  const rows = list.map(({ index, name, shortName, extras, verdict, causes, ...figures }) => {
    const hasCause = verdict === "cause_found" && !figures.unfinished;
    return [
      h("a", { class: "clip", href: addressOf("endpoint", index), title: name }, shortName),
      formatCount(figures.requests),
      figures.requests > 0 && formatDuration(figures.p50_ns),
      figures.requests > 0 && formatDuration(figures.p99_ns),
      hasCause && formatDuration(causes[0].p99_without_ns),
      (data().can_explain || figures.unfinished) &&
        h("span", { class: hasCause || figures.unfinished ? "" : "faint" }, clipped(extras.brief)),
    ];
  });
  const hasCauses = list.some(({ verdict }) => verdict === "cause_found");
  return table(
    [
      ["Endpoint", "name"],
      ["Requests", "number"],
      ["p50", "number"],
      ["p99", "number"],
      [hasCauses ? "Without cause" : "", "number"],
      ["Cause", "name"],
    ],
    rows,
  );
}

/** @param {import("../data.js").RankedEndpoint[]} list
 * @param {number} count The total number of endpoints. */
function endpointsMarkdown(list, count) {
  const rows = list.map(
    ({ name, requests, p50_ns: p50, p99_ns: p99, extras }) =>
      `- ${codeSpan(name)}: ${counted(requests, "request")}, p50 ${formatDuration(p50)}, p99 ${formatDuration(p99)}` +
      (data().can_explain ? `; ${codeSpan(extras.brief)}` : ""),
  );
  const title = `### ${list.length < count ? `${formatCount(list.length)} of ` : ""}${counted(count, "endpoint")}, worst first`;
  return ticket([title, rows.join("\n")], commandLine("latency", "--all"));
}

/** @param {Address} address @returns {View} */
export function endpointsView({ settings }) {
  const all = endpoints();
  if (all.length === 0)
    return {
      title: "Endpoints",
      content: [heading("", "Endpoints"), h("div", { class: "card" }, withoutRequests())],
      markdown: () => ticket(["The recording has no requests to explain."]),
    };

  const results = h("div", {});
  const tally = h("span", { class: "faint", role: "status" });
  let found = all;
  const filter = (/** @type {string} */ text) => {
    const has = (/** @type {string | undefined} */ words) =>
      words?.toLowerCase().includes(text.toLowerCase());
    found = all.filter(({ name, extras }) => has(name) || has(extras.brief));
    fill(tally, text && `${formatCount(found.length)} of ${formatCount(all.length)}`);
    fill(
      results,
      found.length > 0
        ? endpointTable(found)
        : h("p", { class: "hint" }, "No endpoint or cause has that in its name."),
    );
  };
  filter(settings.get("find")?.trim() ?? "");
  const search = searchBox("Filter by name or cause", settings.get("find") ?? "", (text) => {
    filter(text);
    noteSettings({ find: text });
  });
  return {
    title: "Endpoints",
    content: [
      heading("", counted(all.length, "endpoint")),
      card(
        "Worst first",
        "Those with unfinished requests or a clear cause come first, and then by p99.",
        all.length > 8 && toolbar(search, tally),
        results,
      ),
    ],
    markdown: () => endpointsMarkdown(found, all.length),
  };
}
