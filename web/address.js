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

/** @type {ReturnType<typeof setTimeout> | undefined} */
let pendingSettings;

/** Notes in the address what the view already shows. Browsers limit how often, so a gesture's last state counts.
 * @param {Settings} changes @param {{isStep?: boolean, isGesture?: boolean}} [how] A step is one that Back undoes. */
export function noteSettings(changes, { isStep = false, isGesture = false } = {}) {
  const { view, subject, settings } = currentAddress();
  const note = () => {
    const now = currentAddress();
    if (now.view !== view || now.subject !== subject) return;
    const address = addressOf(view, subject, {
      ...Object.fromEntries(isGesture ? now.settings : settings),
      ...changes,
    });
    history[isStep ? "pushState" : "replaceState"](null, "", address);
  };
  if (!isGesture) return note();
  clearTimeout(pendingSettings);
  pendingSettings = setTimeout(note, 150);
}

/** @param {URLSearchParams} settings @param {string} name */
export function numberSetting(settings, name) {
  const value = Number.parseFloat(settings.get(name) ?? "");
  return Number.isFinite(value) ? value : undefined;
}
