// Makes pages with the real binary, and opens them from disk as a colleague would.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { launchChromium } from "./browser.js";

export const binary = resolve(process.env.LONGPOLE_BIN ?? "build/longpole");
export const scratch = mkdtempSync(join(tmpdir(), "longpole-page-"));
export const SHOP = "examples/shop/shop.trace";
export const WEB = "tests/page/web.nettrace.zst";
export const SEMAPHORE = "tests/page/semaphore.nettrace.zst";
export const GALLERY = "examples/gallery/gallery.nettrace.zst";

// A busy machine may be slow, but is not wrong.
const PATIENCE = 120_000;
const urls = new Map();
let browser;

after(async () => {
  await (await browser)?.close();
  rmSync(scratch, { recursive: true });
});

export function longpole(...words) {
  return execFileSync(binary, words, { encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 });
}

export function longpoleJson(...words) {
  return JSON.parse(longpole(...words, "--json"));
}

/** Runs the command that a ticket ends on. */
export function rerun(markdown) {
  const [, words] = /To see it again: `longpole ([^`]*)`/.exec(markdown);
  return execFileSync("bash", ["-c", `"$0" ${words}`, binary], { encoding: "utf8", stdio: "pipe" });
}

/** Writes a .NET watch log. Each line has its time in `seconds`, and its `stack` as names, innermost first. */
export function writeWatchLog(name, lines) {
  const lineOf = ({ seconds, stack, ...fields }) => ({
    schema_version: 1,
    type: "gc",
    runtime: "dotnet",
    time: new Date(Date.UTC(2026, 0, 31) + Math.round(seconds * 1000)).toISOString(),
    offset_ns: Math.round(seconds * 1000) * 1e6,
    reason: "small_allocation",
    generation: 2,
    heap_bytes: 50e6,
    pause_ns: 2e6,
    duration_ns: 2e6,
    ...fields,
    stack: stack.map((each) => ({ function: each })),
  });
  const path = join(scratch, name);
  writeFileSync(path, lines.map((line) => JSON.stringify(lineOf(line)) + "\n").join(""));
  return path;
}

/** Builds a Go program of this repository, and returns its path. */
export function buildGo(folder) {
  const program = join(scratch, folder.replaceAll("/", "-"));
  execFileSync(process.env.LONGPOLE_GO ?? "go", ["build", "-o", program, `./${folder}`]);
  return program;
}

/** The test fails if the page logs anything, throws, opens a dialog or asks for any other resource. */
export async function openPage(t, source, { address = "", flags = [], ...options } = {}) {
  const key = [source, ...flags].join(" ");
  if (!urls.has(key)) {
    const file = join(scratch, `${urls.size}.html`);
    longpole("report", source, ...flags, "-o", file);
    urls.set(key, pathToFileURL(file).href);
  }
  const url = urls.get(key);
  browser ??= launchChromium();
  const page = await (await browser).newPage({ viewport: { width: 1366, height: 768 }, ...options });
  page.setDefaultTimeout(PATIENCE);
  const faults = [];
  page.on("console", (message) => faults.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(url) || faults.push(`request: ${request.url()}`));
  t.after(async () => {
    await page.context().close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url + address);
  await settle(page);
  return page;
}

/** Returns once the view that the address names is drawn, charts too. */
export function settle(page) {
  return page.evaluate(
    () => new Promise((done) => setTimeout(() => requestAnimationFrame(() => requestAnimationFrame(done)))),
  );
}

export async function visit(page, address) {
  await page.evaluate(
    (hash) =>
      location.hash === hash ||
      new Promise((done) => {
        addEventListener("hashchange", () => done(true), { once: true });
        location.hash = hash;
      }),
    address,
  );
  await settle(page);
}

/** Clicks a link, and waits for its view. */
export async function follow(page, link) {
  const old = await page.locator("main > *").first().elementHandle();
  await link.click();
  await page.waitForFunction((element) => !element.isConnected, old);
  await settle(page);
}

export async function textOf(page, selector = "main") {
  return (await page.locator(selector).first().innerText()).replace(/\s+/g, " ");
}

export function cardCalled(page, title) {
  return page.locator(".card", { has: page.getByRole("heading", { name: title }) });
}

export async function reload(page) {
  await page.reload();
  await settle(page);
}

export function assertHas(text, part) {
  assert.ok(text.includes(part), `${JSON.stringify(part)} is not in ${JSON.stringify(text.slice(0, 1500))}`);
}

/** What the labelled figures of a view say. */
export async function figuresOf(page) {
  const pairs = await page.$$eval(".figures > div", (all) =>
    all.map((each) => [...each.children].map((part) => part.textContent)),
  );
  return Object.fromEntries(pairs);
}

const UNITS = { ns: 1, µs: 1e3, ms: 1e6, s: 1e9, B: 1, kB: 1e3, MB: 1e6, GB: 1e9, "%": 0.01, "": 1 };

/** `shown` is `value`, rounded to the digits that it has. */
export function assertShows(shown, value) {
  const [, digits, decimals = "", unit] = /^\+?(-?[\d,]+(?:\.(\d+))?) ?(\S*)$/.exec(shown.trim());
  const error = Math.abs(Number(digits.replaceAll(",", "")) - value / UNITS[unit]);
  assert.ok(error <= 0.5001 * 10 ** -decimals.length, `${shown} is not ${value}`);
}

export function dataOf(page) {
  return page.$eval("#data", (element) => JSON.parse(element.textContent));
}

export async function copiedMarkdown(page) {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.evaluate(() => navigator.clipboard.writeText(""));
  await page.locator("button.copy").click();
  for (;;) {
    const text = await page.evaluate(() => navigator.clipboard.readText());
    assert.equal(await page.locator("dialog").count(), 0);
    if (text) return text;
  }
}

/** Every view fits the window's width, and has drawn each of its charts. */
export async function assertWellDrawn(page) {
  const faults = await page.evaluate(() => {
    const isBlank = (canvas) =>
      !canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
    const spills = (card) => card.scrollWidth > card.clientWidth + 1;
    return [
      document.documentElement.scrollWidth > innerWidth && "the page is too wide",
      ...[...document.querySelectorAll(".card")]
        .filter(spills)
        .map((card) => `spills: ${card.innerText.slice(0, 40)}`),
      ...[...document.querySelectorAll("canvas")]
        .filter(isBlank)
        .map((canvas) => `blank: ${canvas.ariaLabel}`),
      /undefined|NaN|\[object/.exec(document.body.innerText)?.[0],
    ].filter(Boolean);
  });
  assert.deepEqual(faults, [], page.url());
}
