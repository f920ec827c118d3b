// The data that longpole wrote into the page, and ways to look things up in it.

/** @type {PageData[] | undefined} */
let parsedServices;
/** @type {PageData | undefined} */
let shownService;
/** @type {Map<string, Timeline> | undefined} */
let timelinesById;

/** There are several if a folder had both Go and .NET. @returns {PageData[]} */
export function services() {
  if (!parsedServices) {
    const parsed = /** @type {PageData | {services: PageData[]}} */ (
      JSON.parse(document.getElementById("data")?.textContent ?? "")
    );
    parsedServices = "services" in parsed ? parsed.services : [parsed];
  }
  return parsedServices;
}

/** The data of the service that the address names. Switching to another service reloads the page.
 * @returns {PageData} */
export function data() {
  shownService ??= services()[Number(new URLSearchParams(location.search).get("service"))] ?? services()[0];
  return shownService;
}

/** @param {string | null | undefined} id */
export function timelineOf(id) {
  timelinesById ??= new Map(data().requests?.map((timeline) => [timeline.id, timeline]));
  return timelinesById.get(id ?? "");
}

/** Slowest first. @param {number} endpoint */
export function timelinesOf(endpoint) {
  return (data().requests ?? [])
    .filter((timeline) => timeline.endpoint === endpoint)
    .sort((left, right) => right.duration_ns - left.duration_ns);
}

/** @typedef {Endpoint & {index: number, shortName: string, extras: EndpointExtras}} RankedEndpoint */

/** Worst first. @returns {RankedEndpoint[]} */
export function endpoints() {
  const extras = data().endpoints ?? [];
  return (data().latency?.endpoints ?? []).map((endpoint, index) => ({
    ...endpoint,
    index,
    shortName: uncut(extras[index].short_name, endpoint.name),
    extras: extras[index],
  }));
}

/** The slow request that best shows an endpoint's first cause. @param {RankedEndpoint} endpoint */
export function exampleOf(endpoint) {
  const ofCause = endpoint.verdict === "cause_found" ? timelineOf(endpoint.extras.examples?.[0]) : undefined;
  return ofCause ?? timelinesOf(endpoint.index).find((timeline) => !timeline.unfinished);
}

/** The request that set a snapshot off. @param {Snapshot} snapshot */
export function offenderOf({ request }) {
  const isIt = (/** @type {Timeline} */ each) =>
    request?.still_running
      ? each.unfinished && data().latency?.endpoints[each.endpoint].name === request.endpoint
      : each.id.split("@")[0] === request?.id && Math.abs(each.duration_ns - request.duration_ns) < 1e6;
  return data().requests?.find((each) => each.featured && isIt(each));
}

/** Prefers the whole name to one shortened for a terminal, since a page can wrap it or show it on hover.
 * @param {string} short @param {string} whole */
export function uncut(short, whole) {
  return short.includes("…") ? whole : short;
}

/** @typedef {{id: number, name: string, shortName: string, owner: number, file: string, line: number}} StackFrame */

/** @param {number} id @returns {StackFrame} */
export function frameOf(id) {
  const [, func, file, line] = data().frames[id];
  const [name, shortName, owner] = data().functions[func];
  return { id, name, shortName: uncut(shortName, name), owner, file: data().files[file], line };
}

/** Innermost first. @param {number} stack */
export function framesOf(stack) {
  const frames = [];
  for (let id = stack; id !== 0; id = data().frames[id][0]) frames.push(frameOf(id));
  return frames;
}

/** Whether code is the user's or a dependency's, and not the runtime's or its library's. @param {number} owner */
export function isOwned(owner) {
  return owner >= 2;
}

/** @param {string} kind */
export function kindInWords(kind) {
  return data().kinds.find(([name]) => name === kind)?.[1] ?? kind;
}

/** @param {string} text */
export function shellWord(text) {
  if (!/[\p{Cc}]/u.test(text)) return `'${text.replaceAll("'", "'\\''")}'`;
  const escaped = (/** @type {string} */ character) =>
    [...new TextEncoder().encode(character)]
      .map((byte) => `\\x${byte.toString(16).padStart(2, "0")}`)
      .join("");
  return `$'${text.replace(/[\p{Cc}'\\]/gu, escaped)}'`;
}

/** A command that reads the same source in the same way. @param {string} name @param {string} [more] */
export function commandLine(name, more = "") {
  const { arguments: source, flags } = data();
  // The first flag may be --handler or --requests, which `memory` does not take.
  const taken = name === "memory" ? flags.replace(/^ --(?:handler|requests) (?:'[^']*'|\\.|\S)+/, "") : flags;
  const downstream = (name === "latency" && data().downstream_flags) || "";
  return `longpole ${name} ${source || "SOURCE"}${downstream}${taken} ${more}`.trim();
}

/** Every runtime that longpole supports. */
export function runtimes() {
  return data().runtimes;
}

/** The runtime of the shown service, if its source says. */
export function runtime() {
  return runtimes().find(({ name }) => name === data().runtime);
}

/** How a command names the running service. */
export function liveTarget() {
  return runtime()?.target ?? "TARGET";
}

/** The warnings that apply to the page's first answer. */
export function leadingWarnings() {
  const { latency, warnings, memory, profiles, snapshots } = data();
  const isAboutMemory = !latency || ["heap", "gc_rate"].includes(snapshots[0]?.trigger);
  const all = [
    ...(latency?.warnings ?? warnings),
    ...(isAboutMemory ? ((memory?.report ?? profiles[0])?.warnings ?? []) : []),
    ...(snapshots[0]?.warnings ?? []),
  ];
  return all.filter(({ code }, index) => all.findIndex((other) => other.code === code) === index);
}
