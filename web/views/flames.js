// Flame graphs, of requests' critical paths and of the whole process.
import { addressOf, noteSettings } from "../address.js";
import { colour } from "../charts/canvas.js";
import { OWNER_COLOURS, flameChart } from "../charts/flame.js";
import {
  buildFlameTree,
  flameNodeAt,
  flamePath,
  forEachFlameStack,
  withoutLibraryFrames,
} from "../charts/flame_tree.js";
import { legendItem } from "../charts/textures.js";
import { commandLine, data, endpoints, isOwned } from "../data.js";
import { button, checkBox, fill, h, searchBox } from "../dom.js";
import { formatAmount, formatPercent } from "../format.js";
import { withoutPaths, withoutRequests } from "../parts/finding.js";
import {
  action,
  card,
  clipped,
  emptyState,
  heading,
  meter,
  table,
  toolbar,
  warningList,
} from "../parts/layout.js";
import { codeSpan, ticket } from "../parts/markdown.js";

/** Those that any page offers, with what each shows. @type {Map<string, [title: string, meaning: string]>} */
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
const DEPTH_THAT_FITS = 20;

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
  const { latency, can_explain: canExplain, runtime, memory } = data();
  if (isOfRequests(type) && !latency) return withoutRequests();
  if (isOfRequests(type))
    return canExplain
      ? emptyState("Nothing to draw for this endpoint", "Choose another, or capture more of its requests.")
      : withoutPaths();
  const target = { go: "HOST:6060", dotnet: "PID", either: "TARGET" }[runtime ?? "either"];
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
    runtime === "go"
      ? "A Go trace has none, but its GC triggers are a fair sample of the bytes. A page of the running service adds its heap profile:"
      : "Record them from the running service:";
  return emptyState(
    "The recording has no allocation samples",
    advice,
    runtime === "dotnet" ? "longpole report PID --memory -o memory.html" : report,
  );
}

/** @param {Flame} flame */
function topFunctions({ top = [], total, unit }) {
  const rows = top.map(([func, flat, cum]) => [
    formatAmount(flat, unit),
    formatPercent(flat / (total || 1)),
    meter(flat / total),
    formatAmount(cum, unit),
    clipped(data().functions[func][1], data().functions[func][0]),
  ]);
  return table(
    [
      ["Own", "number"],
      ["", "number"],
      ["", "meter"],
      ["With callees", "number"],
      ["Function", "name"],
    ],
    rows,
  );
}

/** @param {Flame[]} flames @param {URLSearchParams} settings */
function flameExplorer(flames, settings) {
  const { unit } = flames[0];
  const { functions } = data();
  const canFold = flames.some(({ nodes }) => nodes.some(([, func]) => isOwned(functions[func][2])));
  const isDeep = flames.some(({ nodes }) => nodes.some(([depth]) => depth >= DEPTH_THAT_FITS));
  let isFolded = canFold && (settings.get("fold") ?? String(Number(isDeep))) === "1";
  let search = settings.get("find") ?? "";
  let zoomedPath = (settings.get("zoom") ?? "").split(".").filter(Boolean).map(Number);
  let zoomOut = () => {};

  const holder = h("div", { class: "flame" });
  const tally = h("span", { class: "faint grow", role: "status" });
  const reset = button("Zoom out", () => zoomOut());
  const draw = () => {
    const wanted = search.toLowerCase();
    const found = functions.map(([name]) => wanted !== "" && name.toLowerCase().includes(wanted));
    const matches = (/** @type {number} */ func) => found[func];
    const root = buildFlameTree(flames, (path) => (isFolded ? withoutLibraryFrames(path, matches) : path));
    const onZoom = (/** @type {typeof root} */ node) => {
      zoomedPath = flamePath(node);
      reset.disabled = node === root;
      noteSettings({ zoom: zoomedPath.join(".") }, { isStep: true });
    };
    const zoomed = flameNodeAt(root, zoomedPath);
    const chart = flameChart({ root, zoomed, unit, matches: search ? matches : undefined, onZoom });
    zoomOut = () => chart.zoom(root);
    reset.disabled = zoomed === root;
    fill(holder, chart.canvas);

    let matched = 0;
    for (const flame of flames)
      forEachFlameStack(flame, (path, own) => (matched += path.some(matches) ? own : 0));
    const share = formatPercent(matched / (root.value || 1));
    fill(
      tally,
      search &&
        (matched === 0
          ? "No frame matches."
          : `${formatAmount(matched, unit)} (${share}) is in frames that match.`),
    );
  };
  draw();

  const finder = searchBox("Find a function", search, (text) => {
    noteSettings({ find: (search = text) });
    draw();
  });
  const folder = checkBox("Fold library frames", isFolded, (isOn) => {
    noteSettings({ fold: Number((isFolded = isOn)) });
    draw();
  });
  const swatch = (/** @type {number} */ owner, /** @type {string} */ name) =>
    legendItem(name, (pen, width) => {
      pen.fillStyle = colour(OWNER_COLOURS[owner]);
      pen.fillRect(0, 0, width, 14);
    });
  const narrowest = Number((100 * Math.max(...flames.map((flame) => flame.least_share))).toPrecision(1));
  return [
    toolbar(finder, tally, canFold && folder, reset),
    holder,
    h(
      "p",
      { class: "legend" },
      swatch(3, "your code, in bold"),
      swatch(2, "dependencies"),
      swatch(0, "runtime and standard library"),
      h(
        "span",
        {},
        `Click a frame to zoom. Frames under ${narrowest}%${flames.length > 1 ? " of their endpoint" : ""} count in their callers.`,
      ),
    ),
  ];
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
    { "aria-label": "Endpoint" },
    options.map(([value, name]) => h("option", { value, selected: value === chosen }, name)),
  );
  select.addEventListener("change", () => {
    addEventListener("hashchange", () => document.querySelector("select")?.focus(), { once: true });
    location.assign(addressOf("flames", type, { endpoint: select.value }));
  });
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
        first ? flameExplorer(flames, settings) : withoutFlame(type),
      ),
      first?.top && card("Functions", "", topFunctions(first)),
    ],
    markdown: first?.top && (() => profileMarkdown(first)),
  };
}

/** The first screen of a source that is only a profile. @param {Flame} flame @param {URLSearchParams} settings */
export function profileLead(flame, settings) {
  const { type, total, unit, blamed = [] } = flame;
  const shareOf = (/** @type {number} */ value) => formatPercent(value / (total || 1));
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
  return h("div", { class: "pile" }, lead, card("Flame graph", "", flameExplorer([flame], settings)));
}

/** @param {Flame} flame */
export function profileMarkdown({ type, total, unit, top = [], warnings }) {
  const rows = top
    .slice(0, 10)
    .map(
      ([func, flat, cum]) =>
        `- ${formatAmount(flat, unit)} (${formatAmount(cum, unit)} with callees): ${codeSpan(data().functions[func][0])}`,
    );
  const command = commandLine("profile", /^[\w-]+$/.test(type) ? `--type ${type}` : "");
  return ticket(
    [`### Profile of ${codeSpan(type)}: ${formatAmount(total, unit)}`, rows.join("\n")],
    command,
    warnings,
  );
}
