// Figures, spelled as the command line spells them.

/** About three significant digits. @param {number} nanos */
export function formatDuration(nanos) {
  const scaled = (/** @type {number} */ unit, /** @type {string} */ name) => {
    const size = Math.abs(nanos / unit);
    return `${(nanos / unit).toFixed(Number(size < 99.95) + Number(size < 9.995))} ${name}`;
  };
  const size = Math.abs(nanos);
  if (size < 1e3) return `${Math.round(nanos)} ns`;
  if (size < 1e6 - 500) return scaled(1e3, "µs");
  return size < 1e9 - 5e5 ? scaled(1e6, "ms") : scaled(1e9, "s");
}

/** A round time on an axis that ends at `largest`. @param {number} nanos @param {number} [largest] */
export function formatTick(nanos, largest = nanos) {
  /** @type {[number, string][]} */
  const units = [
    [36e11, "h"],
    [6e10, "min"],
    [1e9, "s"],
    [1e6, "ms"],
    [1e3, "µs"],
  ];
  const [unit, name] = units.find(([size]) => largest >= (size > 1e9 ? 5 * size : size)) ?? [1, "ns"];
  return nanos === 0 ? "0" : `${Number((nanos / unit).toFixed(unit > 1e9 ? 2 : 6))} ${name}`;
}

/** @param {number} bytes @returns {string} */
export function formatBytes(bytes) {
  if (bytes < 0) return `-${formatBytes(-bytes)}`;
  if (bytes < 1000) return `${Math.round(bytes)} B`;
  let amount = bytes / 1000;
  let prefix = 0;
  for (; amount >= 999.5; amount /= 1000) prefix++;
  return `${amount.toFixed(amount < 99.95 ? 1 : 0)} ${"kMGTPE"[prefix]}B`;
}

/** @param {number} count */
export function formatCount(count) {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} share */
export function formatPercent(share) {
  return `${(100 * share).toFixed(0)}%`;
}

/** @param {number} value @param {string} unit */
export function formatAmount(value, unit) {
  if (unit === "bytes") return formatBytes(value);
  return unit === "nanoseconds" ? formatDuration(value) : formatCount(value);
}

/** Control characters and direction overrides become escapes, so that no name can hide or reorder text.
 * @param {string} text */
export function printable(text) {
  return text.replace(/[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu, (character) => {
    const hex = character.charCodeAt(0).toString(16);
    return hex.length <= 2 ? `\\x${hex.padStart(2, "0")}` : `\\u${hex.padStart(4, "0")}`;
  });
}

/** @param {string} text */
export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {number} value @param {number} least @param {number} most */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}
