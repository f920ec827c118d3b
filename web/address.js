// Every view has an address, such as #/request/221?from=0&to=5000, so that Back and links work.

/** @returns {Address} */
export function currentAddress() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const [view, subject] = path.split("/");
  return {
    view,
    subject: new URLSearchParams(`s=${subject ?? ""}`).get("s") ?? "",
    settings: new URLSearchParams(query),
  };
}

/** @typedef {Record<string, string | number | undefined>} Settings */

/** @param {string} view @param {string | number} [subject] @param {Settings} [settings] */
export function addressOf(view, subject = "", settings = {}) {
  const given = Object.entries(settings).filter(([, value]) => value !== undefined && value !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return `#/${view}${subject === "" ? "" : "/" + encodeURIComponent(subject)}${query && "?" + query}`;
}

// Browsers limit how often the address may change, so only some of a gesture's states are written to it.
// The last state always is.
const MOST_NOTES_IN_A_SECOND = 8;
/** @type {number[]} */
let noteTimes = [];
/** @type {{hash: string, changes: Settings} | undefined} */
let unnoted;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let noteTimer;

/** The address of what is shown, with these changes. @param {Settings} [changes] */
export function addressWith(changes) {
  const { view, subject, settings } = currentAddress();
  const waiting = unnoted?.hash === location.hash ? unnoted.changes : {};
  return addressOf(view, subject, { ...Object.fromEntries(settings), ...waiting, ...changes });
}

function writeUnnoted() {
  if (unnoted?.hash === location.hash) history.replaceState(null, "", addressWith());
  unnoted = undefined;
}

/** Updates the address to match what the view already shows.
 * @param {Settings} changes @param {{isStep?: boolean}} [how] A step is one that Back undoes. */
export function noteSettings(changes, { isStep = false } = {}) {
  clearTimeout(noteTimer);
  if (isStep) {
    writeUnnoted();
    return history.pushState(null, "", addressWith(changes));
  }
  const waiting = unnoted?.hash === location.hash ? unnoted.changes : {};
  unnoted = { hash: location.hash, changes: { ...waiting, ...changes } };
  noteTimes = noteTimes.filter((time) => time > performance.now() - 1000);
  if (noteTimes.length >= MOST_NOTES_IN_A_SECOND) {
    noteTimer = setTimeout(writeUnnoted, 150);
  } else {
    noteTimes.push(performance.now());
    writeUnnoted();
  }
}

/** @param {URLSearchParams} settings @param {string} name */
export function numberSetting(settings, name) {
  const value = Number.parseFloat(settings.get(name) ?? "");
  return Number.isFinite(value) ? value : undefined;
}
