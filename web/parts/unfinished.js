// An endpoint's requests that are stuck, or queued in an overload, where the recording ends.
import { addressOf } from "../address.js";
import { data, timelinesOf } from "../data.js";
import { h } from "../dom.js";
import { formatPercent } from "../format.js";
import { action, card, toolbar } from "./layout.js";
import { blameSpan, chainBlock } from "./markdown.js";
import { blameWords, callPath, chainWithStacks } from "./stack.js";

/** @typedef {import("../data.js").RankedEndpoint} RankedEndpoint */

/** @param {RankedEndpoint} endpoint @param {boolean} isPrimary */
export function oldestRequestAction({ index }, isPrimary) {
  const oldest = timelinesOf(index).find((timeline) => timeline.unfinished);
  return oldest && action(addressOf("request", oldest.id), "See the oldest request", isPrimary);
}

/** @param {RankedEndpoint} endpoint */
export function unfinishedCard(endpoint) {
  const { unfinished, extras } = endpoint;
  if (!unfinished || !extras.unfinished) return false;
  const items = extras.unfinished.causes.map((words, rank) =>
    h(
      "li",
      {},
      h(
        "details",
        { open: rank === 0 },
        h(
          "summary",
          { class: "ranked" },
          h("strong", { class: "amount" }, formatPercent(unfinished.causes[rank].share)),
          h("span", { class: "share" }, "of their time"),
          h("span", { class: "what" }, blameWords(words)),
        ),
        callPath(words),
        words.chain !== undefined && chainWithStacks(data().chains[words.chain], true),
      ),
    ),
  );
  return card(
    extras.unfinished.words,
    data().earlier_requests ?? "",
    h("ol", { class: "ranking" }, items),
    toolbar(oldestRequestAction(endpoint, false)),
  );
}

/** @param {RankedEndpoint} endpoint */
export function unfinishedMarkdown({ extras: { unfinished } }) {
  const first = unfinished?.causes[0];
  return [
    unfinished && `**${unfinished.words}**${first ? `: ${blameSpan(first)}` : ""}.`,
    first?.chain !== undefined && chainBlock(data().chains[first.chain]),
  ];
}
