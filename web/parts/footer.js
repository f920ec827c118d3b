// Where the page came from, and what it has no room for.
import { commandLine, data, endpoints } from "../data.js";
import { h } from "../dom.js";
import { counted, formatCount, formatDuration } from "../format.js";

function omissions() {
  const { latency, requests, collections, recordings = [], memory, can_explain: canExplain } = data();
  const all = endpoints();
  const served = all.reduce((sum, endpoint) => sum + endpoint.requests, 0);
  const drawn = requests?.filter((timeline) => !timeline.unfinished).length ?? 0;
  const bare = all.filter((endpoint) => !endpoint.extras.histogram).length;
  const unmarked = collections && memory ? memory.report.collections - collections.length : 0;
  return [
    canExplain &&
      drawn < served && [
        `The timelines of ${formatCount(served - drawn)} of ${counted(served, "request")}. `,
        "The slowest are kept first, then some of every duration. For any other: ",
        h("code", {}, commandLine("latency", "--request ID")),
      ],
    bare > 0 && [
      `The charts and lesser causes of the last ${counted(bare, "endpoint")}: `,
      h("code", {}, commandLine("latency", "--all")),
    ],
    latency &&
      unmarked > 0 && [
        `The marks of the ${counted(unmarked, "collection")} that paused least`,
        recordings.length > 1 ? ", or came after a recording's last request." : ".",
      ],
    memory !== undefined &&
      memory.rows_left_out > 0 && [
        `${counted(memory.rows_left_out, "small row")} of the memory lists: `,
        h("code", {}, commandLine("memory", "--all")),
      ],
  ].filter(Boolean);
}

export function pageFooter() {
  const { source, description, latency, tracing, machine, downstream } = data();
  const leftOut = omissions();
  const partial = latency?.partial_requests ?? 0;
  return h(
    "footer",
    {},
    h(
      "p",
      {},
      `Made by longpole from ${source}: ${description}${latency ? ` of ${formatDuration(latency.recorded_ns)}` : ""}.`,
      partial > 0 && ` ${counted(partial, "partial request")} could not be ranked.`,
      tracing && ` ${tracing.replaceAll("\n", " ")}`,
      machine && ` ${machine}`,
      downstream && ` ${downstream}`,
    ),
    leftOut.length > 0 && [
      h("h2", {}, "Left out to keep this page small"),
      h(
        "ul",
        {},
        leftOut.map((item) => h("li", {}, item)),
      ),
    ],
  );
}
