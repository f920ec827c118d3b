// Flame graphs, of requests' critical paths and of the whole process.
import { addressOf } from "../address.js";
import { commandLine, data, endpoints, liveTarget, runtime, shellWord } from "../data.js";
import { h } from "../dom.js";
import { counted, formatAmount, formatPercent } from "../format.js";
import { withoutPaths, withoutRequests } from "../parts/finding.js";
import { flameExplorer, wholeOf } from "../parts/flame_explorer.js";
import { action, card, clipped, emptyState, heading, table, toolbar, warningList } from "../parts/layout.js";
import { codeSpan, ticket } from "../parts/markdown.js";

/** The graphs that every page offers, with what each shows.
 * @type {Map<string, [title: string, meaning: string]>} */
const FLAME_TYPES = new Map([
  [
    "critical-path",
    [
      "Critical path",
      "Where requests spent their time, on and off CPU. Below a wait come the frames of whoever it waited for.",
    ],
  ],
  [
    "slow-minus-typical",
    [
      "Slow minus typical",
      "How much longer a slow request spends in each frame than a typical one. Frames where it spends less are not drawn.",
    ],
  ],
  ["cpu", ["CPU", "Where the whole process used the CPU, for requests or not."]],
  ["alloc_space", ["Allocations", "The bytes that each stack allocated, whether or not they were kept."]],
  ["gc-triggers", ["GC triggers", "How many collections each stack set off."]],
]);

/** @param {string} type */
function flameTitle(type) {
  return FLAME_TYPES.get(type)?.[0] ?? type;
}

/** @param {string} type */
function isOfRequests(type) {
  return type === "critical-path" || type === "slow-minus-typical";
}

/** @param {string} type @param {string} endpoint Its number, or "all". @returns {Flame[]} */
function flamesOf(type, endpoint) {
  const chosen = endpoints().filter(({ index }) => endpoint === "all" || String(index) === endpoint);
  const all = isOfRequests(type) ? chosen.flatMap(({ extras }) => extras.flames ?? []) : data().profiles;
  return all.filter((flame) => flame.type === type && flame.nodes.length > 0);
}

/** What to record to fill a graph. @param {string} type */
function withoutFlame(type) {
  const { latency, can_explain: canExplain, memory } = data();
  if (isOfRequests(type) && !latency) return withoutRequests();
  if (isOfRequests(type))
    return canExplain
      ? emptyState("Nothing to draw for this endpoint", "Choose another, or capture more of its requests.")
      : withoutPaths();
  const target = liveTarget();
  const report = `longpole report ${target} -o incident.html`;
  if (type === "cpu")
    return emptyState(
      "The recording has no CPU samples",
      "A capture of the running service takes them, if it is busy enough:",
      report,
    );
  if (type === "gc-triggers") {
    const title =
      memory && !memory.report.in_use ? "No collection ran in the recording" : "A profile has no collections";
    return emptyState(
      title,
      "Log them for as long as it takes, and make a page of the log:",
      `longpole watch ${target} --log gc.log`,
      "longpole report gc.log -o gc.html",
    );
  }
  if (type !== "alloc_space") return emptyState("This page has no such graph", "Choose one above.");
  const advice =
    runtime()?.has_allocation_samples === false
      ? `A ${runtime()?.label} trace has none, but its GC triggers are a fair sample of the bytes. A page of the running service adds its heap profile:`
      : "Record them from the running service:";
  return emptyState(
    "The recording has no allocation samples",
    advice,
    runtime()?.has_allocation_samples ? `longpole report ${liveTarget()} --memory -o memory.html` : report,
  );
}

/** @param {string} type @param {string} chosen */
function endpointChooser(type, chosen) {
  const options = endpoints()
    .filter(({ extras }) => extras.flames)
    .map(({ index, shortName }) => [String(index), shortName.slice(0, 120)]);
  if (type === "critical-path" && options.length > 1)
    options.unshift([
      "all",
      options.length < endpoints().length ? `The first ${options.length} endpoints` : "All endpoints",
    ]);
  const select = h(
    "select",
    { id: "endpoint", "aria-label": "Endpoint" },
    options.map(([value, name]) => h("option", { value, selected: value === chosen }, name)),
  );
  select.addEventListener("change", () =>
    location.assign(addressOf("flames", type, { endpoint: select.value })),
  );
  return options.length > 0 && select;
}

/** @param {Address} address @returns {View} */
export function flamesView({ subject, settings }) {
  const { profiles } = data();
  const ownTypes = profiles.map(({ type }) => type);
  const type = subject || (data().can_explain ? "critical-path" : (ownTypes[0] ?? "cpu"));
  const asked = settings.get("endpoint") ?? "0";
  const endpointFor = (/** @type {string} */ each) =>
    asked === "all" && each !== "critical-path" ? "0" : asked;
  const flames = flamesOf(type, endpointFor(type));
  const types = new Set(
    data().latency ? [...FLAME_TYPES.keys(), ...ownTypes] : [...ownTypes, ...FLAME_TYPES.keys()],
  );
  const links = [...types].map((each) => {
    const isEmpty = flamesOf(each, endpointFor(each)).length === 0;
    const href = addressOf("flames", each, { endpoint: settings.get("endpoint") ?? "" });
    return h(
      "a",
      { href, "aria-current": each === type && "page", class: isEmpty ? "faint" : "" },
      flameTitle(each),
      isEmpty && " (none)",
    );
  });
  const [first] = flames;
  const explorer = flames.length > 0 ? flameExplorer(flames, settings) : undefined;
  return {
    title: flameTitle(type),
    content: [
      h(
        "div",
        { class: "masthead" },
        heading("", "Flame graphs"),
        h("nav", { class: "segments", "aria-label": "Flame graphs" }, links),
      ),
      warningList(first?.warnings ?? []),
      h(
        "section",
        { class: "card" },
        h(
          "div",
          { class: "masthead" },
          h(
            "div",
            {},
            h("h2", {}, flameTitle(type)),
            h(
              "p",
              { class: "hint" },
              FLAME_TYPES.get(type)?.[1] ??
                (first && `The profile's own samples of this type, in ${first.unit}.`),
            ),
          ),
          isOfRequests(type) && endpointChooser(type, endpointFor(type)),
        ),
        explorer?.graph ?? withoutFlame(type),
      ),
      explorer?.list,
    ],
    markdown() {
      if (!explorer) return ticket([`The recording has no flame graph of ${codeSpan(type)}.`]);
      return isOfRequests(type)
        ? pathFlameMarkdown(flames, endpointFor(type), explorer)
        : profileMarkdown(first, explorer);
    },
  };
}

/** The first screen of a source that is only a profile. @param {Flame} flame @param {URLSearchParams} settings */
export function profileLead(flame, settings) {
  const { type, total, unit, blamed = [] } = flame;
  const shareOf = (/** @type {number} */ value) => formatPercent(value / wholeOf([flame]));
  const nameOf = (/** @type {number} */ func) => data().functions[func];
  const [[func, value]] = blamed;
  const rows = blamed
    .slice(1, 6)
    .filter(([, flat]) => flat !== 0)
    .map(([each, flat]) => [
      formatAmount(flat, unit),
      shareOf(flat),
      clipped(nameOf(each)[1], nameOf(each)[0]),
    ]);
  const lead = h(
    "section",
    { class: "card lead" },
    h(
      "div",
      {},
      heading("Profile", `${flameTitle(type)}: ${formatAmount(total, unit)}`),
      h(
        "p",
        { class: "finding" },
        `${formatAmount(value, unit)} of that (${shareOf(value)}) is in `,
        h("strong", { class: "blame" }, nameOf(func)[1]),
        ", with the library code that it calls.",
      ),
      toolbar(action(addressOf("flames", type), "All functions and sample types", true)),
    ),
    rows.length > 0 &&
      h(
        "div",
        {},
        table(
          [
            ["Next", "number"],
            ["", "number"],
            ["", "name"],
          ],
          rows,
        ),
      ),
  );
  const explorer = flameExplorer([flame], settings);
  return {
    element: h("div", { class: "pile" }, lead, card("Flame graph", "", explorer.graph), explorer.list),
    markdown: () =>
      profileMarkdown(
        flame,
        explorer,
        `${formatAmount(value, unit)} of that (${shareOf(value)}) is in ${codeSpan(nameOf(func)[0])}, with the library code that it calls.`,
      ),
  };
}

/** @typedef {ReturnType<typeof flameExplorer>} FlameExplorer */

/** @param {Flame} flame @param {FlameExplorer} explorer @param {string} [answer] */
function profileMarkdown({ type, total, unit, warnings, is_of_memory: isOfMemory }, explorer, answer) {
  const command = commandLine("profile", `--type ${/^[\w-]+$/.test(type) ? type : shellWord(type)}`);
  return ticket(
    [`### Profile of ${codeSpan(type)}: ${formatAmount(total, unit)}`, answer, ...explorer.findings()],
    explorer.isWhole() && !isOfMemory ? command : undefined,
    warnings,
  );
}

/** @param {Flame[]} flames @param {string} endpoint Its number, or "all". @param {FlameExplorer} explorer */
function pathFlameMarkdown(flames, endpoint, explorer) {
  const [{ type, unit }] = flames;
  const chosen = endpoints()[Number(endpoint)];
  const total = flames.reduce((sum, flame) => sum + flame.total, 0);
  const whose = chosen ? codeSpan(chosen.name) : counted(flames.length, "endpoint");
  return ticket([
    `### ${flameTitle(type)} of ${whose}: ${formatAmount(total, unit)}`,
    FLAME_TYPES.get(type)?.[1],
    ...explorer.findings(),
  ]);
}
