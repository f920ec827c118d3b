// Working a request's timeline.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  SEMAPHORE,
  SHOP,
  assertHas,
  cardCalled,
  copiedMarkdown,
  dataOf,
  follow,
  openPage,
  reload,
  rerun,
  scratch,
  settle,
  textOf,
} from "./pages.js";

const REQUEST = "#/request/221";
const canvasOf = (page) => page.locator(".timeline canvas").first();
const settingsOf = (page) => new URLSearchParams(page.url().split("?")[1]);

test("the holder of a .NET semaphore is an outside row", async (t) => {
  const page = await openPage(t, SEMAPHORE);
  await follow(page, page.getByRole("link", { name: "See a slow request" }));
  const outside = page.locator(".timeline").first().locator(".rows li:has(.outside) .who");
  assert.deepEqual(await outside.allTextContents(), ["Web.Queues.ExportLedgerAsync"]);
  assertHas(await textOf(page, ".detail"), "The holder waits for a timer in Web.Queues.ExportLedgerAsync");
});

test("the rows of each callee are under its call, two services deep", async (t) => {
  const [front, ...callees] = [0, 1, 2, 3].map(
    (each) => `tests/recordings/downstream/two-hops.${each}.trace.zst`,
  );
  const page = await openPage(t, front, { flags: callees.flatMap((each) => ["--downstream", each]) });
  assertHas(await textOf(page, "body"), "of the waiting for calls was matched");
  assertHas(rerun(await copiedMarkdown(page)), "main.refreshRates");
  await follow(page, page.getByRole("link", { name: "See a slow request" }));
  const rows = await page
    .locator(".timeline")
    .first()
    .locator(".rows li")
    .evaluateAll((all) => all.map((row) => [row.querySelector(".who").textContent, row.style.paddingLeft]));
  const first = rows.findIndex(([name]) => name === "two-hops.3.trace.zst: main.quote");
  assert.deepEqual(rows.slice(first, first + 3), [
    ["two-hops.3.trace.zst: main.quote", "12px"],
    ["two-hops.2.trace.zst: main.tax", "24px"],
    ["main.refreshRates", "36px"],
  ]);
  assertHas(await textOf(page, ".detail"), "The holder waits for a timer in main.refreshRates");
});

test("the selected bar and the zoom outlast a reload and a change of rows, and are what is copied", async (t) => {
  const script = `0 2 block network @ main.reload net.(*conn).Read
    1 1 begin 1 r @ main.serve
    1 1 go 3 net/http.(*connReader).backgroundRead @ main.serve
    1 3 block network @ net/http.(*connReader).backgroundRead
    1 1 block sync @ main.serve main.total sync.(*Mutex).Lock
    9 0 wake 3
    9 3 exit
    21 0 wake 2
    21 2 wake 1 @ main.reload sync.(*Mutex).Unlock
    22 1 end 1 @ main.serve`;
  const trace = join(scratch, "locked.trace");
  writeFileSync(trace, execFileSync("build/encode_trace", { input: script }));
  const page = await openPage(t, trace, { address: "#/request/1" });
  const first = await textOf(page, ".detail");
  await canvasOf(page).press("ArrowDown");
  await canvasOf(page).press("+");
  const chosen = await textOf(page, ".detail");
  assert.notEqual(chosen, first);
  const zoom = settingsOf(page).get("to") - settingsOf(page).get("from");
  assert.ok(zoom > 0);

  await reload(page);
  assert.equal(await textOf(page, ".detail"), chosen);
  await follow(page, page.getByRole("checkbox"));
  assert.equal(await textOf(page, ".detail"), chosen);
  assert.equal(settingsOf(page).get("to") - settingsOf(page).get("from"), zoom);
  assert.equal(await page.locator("input:checked:focus").count(), 1);

  const ticket = await copiedMarkdown(page);
  assertHas(ticket, "of lock wait`\n\n```\nsync.(*Mutex).Lock");
  assert.doesNotMatch(ticket, /Read|Unlock/);
});

test("the wheel scrolls the page after a click too", async (t) => {
  const page = await openPage(t, SHOP, { address: REQUEST, viewport: { width: 1366, height: 500 } });
  await canvasOf(page).click({ position: { x: 200, y: 37 } });
  await page.evaluate(() =>
    addEventListener("wheel", (event) => (document.title = `${event.defaultPrevented}`)),
  );
  await page.mouse.wheel(0, 200);
  await page.waitForFunction(() => /^(true|false)$/.test(document.title));
  assert.equal(await page.title(), "false");
  await page.waitForFunction(() => scrollY > 0);
});

test("a zoom beyond the typical request's end says so", async (t) => {
  const page = await openPage(t, SHOP, { address: `${REQUEST}?from=2e7&to=3e7` });
  const typical = page.locator(".timeline").last();
  assert.match(await typical.innerText(), /It had ended by then, after 2\.8\d ms/);
  await page.getByRole("button", { name: "Fit" }).click();
  assert.doesNotMatch(await typical.innerText(), /had ended/);
});

test("a row of where the time went brings its bar into view", async (t) => {
  const page = await openPage(t, SHOP, {
    address: `${REQUEST}?from=0&to=1000`,
    viewport: { width: 1366, height: 400 },
  });
  const parts = cardCalled(page, "Where its time went");
  assertHas(await parts.innerText(), "The largest difference from a typical request comes first");
  await parts.getByRole("button").nth(1).click();
  await settle(page);
  const {
    parts: [, [, start]],
    path,
  } = (await dataOf(page)).requests.find(({ id }) => id === "221");
  const [, length] = path.find(([from]) => from === start);
  assert.ok(
    settingsOf(page).get("from") <= start && settingsOf(page).get("to") >= start + length,
    page.url(),
  );
  assert.ok((await page.locator(".rows li").first().boundingBox()).y >= 0);
});

test("Faster keeps the focus", async (t) => {
  const page = await openPage(t, SHOP, { address: REQUEST });
  await follow(page, page.getByRole("link", { name: "Faster" }));
  assert.equal(await textOf(page, ":focus"), "Faster →");
});
