// A finding as Markdown, for a ticket. Whatever came from the recording is code in it, so it cannot be markup.
import { commandLine, data, framesOf, leadingWarnings } from "../data.js";
import { printable } from "../format.js";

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

/** @param {number} stack @param {string} [indent] */
export function stackLines(stack, indent = "") {
  return framesOf(stack)
    .slice(0, FRAMES_IN_TICKET)
    .map(({ name, file, line }) => `${indent}${name}${file && `  ${file}:${line}`}`);
}

/** @param {Chain} chain */
export function chainBlock(chain) {
  return codeBlock(
    chain.links.flatMap(([sentence, stack], index) => [
      (index === 0 ? "" : "└ ") + sentence,
      ...(index === chain.site ? stackLines(stack, "    ") : []),
    ]),
  );
}

/** @param {Blame} blame */
export function blameSpan({ headline, location }) {
  return codeSpan(location ? `${headline} (${location})` : headline);
}

/** @param {(string | false | undefined)[]} paragraphs
 * @param {string} command Prints the same figures.
 * @param {Warning[]} [warnings] */
export function ticket(paragraphs, command = commandLine("latency"), warnings = leadingWarnings()) {
  const cautions = warnings.map(({ message }) => `- Warning: ${codeSpan(message)}`).join("\n");
  const source = `From ${codeSpan(data().source)}. To see it again: ${codeSpan(command)}`;
  return [...paragraphs, cautions, source].filter(Boolean).join("\n\n") + "\n";
}
