// What a view of memory shows, as Markdown.
import { commandLine, data, frameOf, liveTarget } from "../data.js";
import { formatPercent } from "../format.js";
import { footprintMarkdown } from "./footprint.js";
import { codeBlock, codeSpan, isStackShown, stackLines, ticket } from "./markdown.js";
import { NOBODY_IN_JUMP, heapSentence, siteLists } from "./memory_sites.js";

/** @typedef {import("./memory_sites.js").RankedSite} RankedSite */
/** @typedef {import("./memory_sites.js").SiteList} SiteList */

const SITES_IN_TICKET = 4;

/** A row includes its stack if the reader has that stack open. If none is open, the very first row does.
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

/** @param {Memory} sampled The source of the byte figures. @param {SiteList} [selection] */
export function memoryMarkdown(sampled, selection) {
  const { memory = sampled, heap_profile: profile } = data();
  const { jump, triggers } = siteLists(memory);
  const { retained, inUse, allocations } = siteLists(sampled);
  const lists = [jump, selection ?? [], retained, inUse, allocations, triggers]
    .flat()
    .filter(({ sites }) => sites.length > 0);
  const paragraphs = [
    "### Memory",
    ...footprintMarkdown(sampled),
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
