// A finding as Markdown, for a ticket. Text from the recording is quoted as code, so it cannot act as markup.
import { addressWith } from "../address.js";
import { commandLine, data, framesOf, isOwned, leadingWarnings } from "../data.js";
import { counted, printable } from "../format.js";

const FRAMES_IN_TICKET = 30;

/** @param {string} text @param {number} least */
function fenceFor(text, least) {
  return "`".repeat(Math.max(least, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
}

/** @param {string} text */
export function codeSpan(text) {
  const fence = fenceFor(text, 1);
  const gap = fence.length > 1 ? " " : "";
  return fence + gap + printable(text) + gap + fence;
}

/** @param {string[]} lines */
export function codeBlock(lines) {
  const fence = fenceFor(lines.join("\n"), 3);
  return lines.length === 0 ? "" : [fence, ...lines.map(printable), fence].join("\n");
}

/** A stack as lines of text. A deep stack is cut to the part around its blamed frame.
 * @param {number} stack @param {number} blamed @param {string} [indent] */
export function stackLines(stack, blamed, indent = "") {
  const frames = framesOf(stack);
  const named = frames.findIndex(({ id }) => id === blamed);
  const anchor = named < 0 ? frames.findIndex(({ owner }) => isOwned(owner)) : named;
  const first = Math.max(0, Math.min(anchor - FRAMES_IN_TICKET / 2, frames.length - FRAMES_IN_TICKET));
  const kept = frames.slice(first, first + FRAMES_IN_TICKET);
  const leftOut = (/** @type {number} */ count) => (count > 0 ? [`… ${counted(count, "frame")}`] : []);
  return [
    ...leftOut(first),
    ...kept.map(({ name, file, line }) => `${name}${file && `  ${file}:${line}`}`),
    ...leftOut(frames.length - first - kept.length),
  ].map((line) => indent + line);
}

/** Whether the reader has this stack open. @param {number} stack */
export function isStackShown(stack) {
  return [...document.querySelectorAll(`main [data-stack="${stack}"]`)].some(
    (list) => !list.closest("details:not([open])"),
  );
}

/** A chain with the stacks that the reader has open, or else with the stack that explains it.
 * @param {Chain} chain */
export function chainBlock(chain) {
  const shown = chain.links.map(([, stack]) => isStackShown(stack));
  if (!shown.includes(true)) shown[chain.site] = true;
  return codeBlock(
    chain.links.flatMap(([sentence, stack], index) => [
      (index === 0 ? "" : "└ ") + sentence,
      ...(shown[index] ? stackLines(stack, chain.blamed, "    ") : []),
    ]),
  );
}

/** @param {Blame} blame */
export function blameSpan({ headline, location }) {
  return codeSpan(location ? `${headline} (${location})` : headline);
}

/** @param {string | undefined} command */
function wayToSeeAgain(command) {
  if (!data().arguments) return "The recording was not kept. Next time, add `--save FILE`.";
  if (command) return `To see it again: ${codeSpan(command)}`;
  const page = commandLine("report", "-o again.html");
  return `To see it again: ${codeSpan(page)}, and open ${codeSpan(`again.html${location.search}${addressWith()}`)}`;
}

/** @param {(string | false | undefined)[]} paragraphs
 * @param {string} [command] A command that prints the same figures, if there is one.
 * @param {Warning[]} [warnings] */
export function ticket(paragraphs, command, warnings = leadingWarnings()) {
  const { source, tracing, machine, downstream } = data();
  const cautions = warnings.map(({ message }) => `- Warning: ${codeSpan(message)}`).join("\n");
  const origin = `From ${codeSpan(source)}. ${wayToSeeAgain(command)}`;
  return (
    [...paragraphs, cautions, tracing?.replaceAll("\n", " "), machine, downstream, origin]
      .filter(Boolean)
      .join("\n\n") + "\n"
  );
}
