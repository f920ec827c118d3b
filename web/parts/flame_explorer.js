// A flame graph with its search, folding and zoom, and the table of its functions.
import { noteSettings } from "../address.js";
import { colour } from "../charts/canvas.js";
import { OWNER_COLOURS, flameChart } from "../charts/flame.js";
import { searchFlame } from "../charts/flame_search.js";
import { buildFlameTree, zoomTo } from "../charts/flame_tree.js";
import { isLibrary, parseZoom, zoomText } from "../charts/flame_zoom.js";
import { legendItem } from "../charts/textures.js";
import { data } from "../data.js";
import { button, checkBox, fill, h, searchBox } from "../dom.js";
import { counted, formatAmount, formatPercent } from "../format.js";
import { card, clipped, keyHints, meter, table, toolbar } from "./layout.js";
import { codeBlock, codeSpan } from "./markdown.js";

const DEPTH_THAT_FITS = 20;
const FUNCTIONS_LISTED = 15;
const FUNCTIONS_IN_TICKET = 10;

/** The total that shares refer to. @param {Flame[]} flames */
export function wholeOf(flames) {
  return flames.reduce((sum, { total, magnitude }) => sum + (magnitude ?? total), 0) || 1;
}

/** One row per function, sorted by its value with callees, largest first. @param {FunctionFigures[]} list */
function summedFigures(list) {
  /** @type {Map<number, FunctionFigures>} */
  const sums = new Map();
  for (const [func, flat, cum] of list) {
    const [, flatSoFar, cumSoFar] = sums.get(func) ?? [func, 0, 0];
    sums.set(func, [func, flatSoFar + flat, cumSoFar + cum]);
  }
  return [...sums.values()].sort((one, other) => Math.abs(other[2]) - Math.abs(one[2]));
}

/** @param {FunctionFigures[]} list @param {number} total @param {string} unit */
function functionTable(list, total, unit) {
  const rows = list.map(([func, flat, cum]) => [
    formatAmount(flat, unit),
    formatPercent(flat / total),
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

/** @param {Flame[]} flames @param {ReturnType<typeof searchFlame>[]} results For each of them. */
function searchSentence(flames, results) {
  const { unit } = flames[0];
  const sum = (/** @type {number[]} */ values) => values.reduce((all, value) => all + value, 0);
  if (results.every(({ rows }) => rows.length === 0)) {
    const unlisted = sum(flames.map((flame) => flame.largest_unlisted ?? 0));
    return unlisted > 0
      ? `No function of over ${formatAmount(unlisted, unit)} matches.`
      : "No frame matches.";
  }
  const [amount, drawn] = [sum(results.map((each) => each.amount)), sum(results.map((each) => each.drawn))];
  const share = formatPercent(amount / wholeOf(flames));
  return (
    (results.every(({ isExact }) => isExact) ? "" : "At least ") +
    `${formatAmount(amount, unit)} (${share}) is in frames that match.` +
    (drawn === amount ? "" : " Some are too narrow to draw.")
  );
}

/** @param {Flame[]} flames */
function flameLegend(flames) {
  const swatch = (/** @type {number} */ owner, /** @type {string} */ name) =>
    legendItem(name, (pen, width) => {
      pen.fillStyle = colour(OWNER_COLOURS[owner]);
      pen.fillRect(0, 0, width, 14);
    });
  const narrowest = Number((100 * Math.max(...flames.map((flame) => flame.least_share))).toPrecision(1));
  return [
    h(
      "p",
      { class: "legend" },
      swatch(3, "your code, in bold"),
      swatch(2, "dependencies"),
      swatch(0, "runtime and standard library"),
      narrowest > 0 &&
        h(
          "span",
          {},
          `Frames under ${narrowest}%${flames.length > 1 ? " of their endpoint" : ""} count in their callers.`,
        ),
    ),
    h(
      "p",
      { class: "caption" },
      "Click a frame to zoom. In a search, a frame's underline is its share that matches.",
      keyHints([
        ["← → ↑ ↓", "move"],
        ["Enter", "zoom in"],
        ["Esc", "zoom out"],
      ]),
    ),
  ];
}

/** @param {Flame[]} flames They are added up. @param {URLSearchParams} settings */
export function flameExplorer(flames, settings) {
  const [{ unit, top }] = flames;
  const total = wholeOf(flames);
  const { functions } = data();
  const canFold = flames.some(({ nodes }) => nodes.some(([, func]) => !isLibrary(func)));
  const isDeep = flames.some(({ nodes }) => nodes.some(([depth]) => depth >= DEPTH_THAT_FITS));
  let isFolded = canFold && (settings.get("fold") ?? String(Number(isDeep))) === "1";
  let search = settings.get("find")?.trim() ?? "";
  let zoom = parseZoom(settings.get("zoom") ?? "");
  let found = functions.map(() => false);
  const heaviest =
    top ??
    summedFigures(flames.flatMap((flame) => searchFlame(flame, (func) => !canFold || !isLibrary(func)).rows));
  /** @type {FunctionFigures[]} */
  let listed = [];

  const matches = (/** @type {number} */ func) => found[func];
  const grow = () => ({
    ...buildFlameTree(flames, zoom, isFolded, matches),
    matches: search ? matches : undefined,
  });
  const tally = h("span", { class: "faint grow", role: "status" });
  const list = h("div", {});
  const find = () => {
    const wanted = search.toLowerCase();
    found = functions.map(([name]) => wanted !== "" && name.toLowerCase().includes(wanted));
    const results = search ? flames.map((flame) => searchFlame(flame, matches)) : [];
    fill(tally, search && searchSentence(flames, results));
    const rows = search ? summedFigures(results.flatMap((each) => each.rows)) : heaviest;
    listed = rows.slice(0, FUNCTIONS_LISTED);
    const hint = search
      ? `The search finds ${counted(rows.length, "function")}${rows.length > listed.length ? ". These are the largest" : ""}.`
      : !top && canFold && "Yours and your dependencies', by their time with callees.";
    fill(list, card("Functions", hint, rows.length > 0 && functionTable(listed, total, unit)));
  };
  find();

  let tree = grow();
  const draw = () => {
    chart.show((tree = grow()));
    reset.disabled = tree.zoomed === tree.root;
  };
  const onZoom = (/** @type {typeof tree.root} */ node) => {
    zoom = zoomTo(node);
    noteSettings({ zoom: zoomText(zoom) }, { isStep: true });
    draw();
  };
  const chart = flameChart(tree, unit, total, onZoom);
  const reset = button("Zoom out", () => onZoom(tree.root));
  reset.disabled = tree.zoomed === tree.root;
  const finder = searchBox("Find a function", search, (text) => {
    noteSettings({ find: (search = text) });
    find();
    draw();
  });
  const folder = checkBox("Fold library frames", isFolded, (isOn) => {
    noteSettings({ fold: Number((isFolded = isOn)) });
    draw();
  });

  const findings = () => {
    const { root, zoomed } = tree;
    const share = formatPercent(zoomed.value / total);
    const figures = (/** @type {FunctionFigures} */ [func, flat, cum]) =>
      `- ${formatAmount(flat, unit)} (${formatAmount(cum, unit)} with callees): ${codeSpan(functions[func][0])}`;
    return [
      zoomed !== root && `Zoomed to ${formatAmount(zoomed.value, unit)} (${share}), in this stack:`,
      codeBlock(
        zoomTo(zoomed)
          .reverse()
          .map(({ func }) => functions[func][0]),
      ),
      search && `Search for ${codeSpan(search)}: ${tally.textContent}`,
      listed.slice(0, FUNCTIONS_IN_TICKET).map(figures).join("\n"),
    ];
  };
  return {
    graph: [
      toolbar(finder, tally, canFold && folder, reset),
      h("div", { class: "flame" }, chart.canvas),
      flameLegend(flames),
    ],
    list,
    findings,
    /** Whether it shows the whole profile, as the command line does. */
    isWhole: () => tree.zoomed === tree.root && !search,
  };
}
