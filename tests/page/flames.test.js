// Searching and zooming a flame graph.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  SHOP,
  assertHas,
  cardCalled,
  copiedMarkdown,
  dataOf,
  openPage,
  reload,
  textOf,
  writeWatchLog,
} from "./pages.js";

const ADDRESS = "#/flames/alloc_space";
const allocation = (bytes, ...stack) => ({ seconds: 1, type: "allocations", bytes, samples: 1, stack });
const tally = (page) => textOf(page, ".toolbar [role=status]");

/** Lib.Clear has 3 MB, in 3,000 frames that are each a hundred-thousandth of the whole. */
function scatteredLog(name, padding) {
  const small = Array.from({ length: 3000 }, (_, number) =>
    allocation(
      1000,
      "Lib.ClearChunk",
      "Lib.Clear",
      `App.Rule${number}${padding}`,
      `App.Pass${number}${padding}`,
      "App.Main",
    ),
  );
  return writeWatchLog(name, [allocation(97e6, "App.Parse", "App.Main"), ...small]);
}

test("a search counts the frames that are too narrow to see", async (t) => {
  const page = await openPage(t, scatteredLog("scattered.log", ""), { address: ADDRESS });
  await page.getByRole("searchbox").fill("lib.clear ");
  assert.equal(await tally(page), "3.0 MB (3%) is in frames that match.");
  const rows = await cardCalled(page, "Functions").locator("tbody tr").allInnerTexts();
  assert.deepEqual(
    rows.map((row) => row.replace(/\s+/g, " ").trim()),
    ["0 B 0% 3.0 MB Lib.Clear", "3.0 MB 3% 3.0 MB Lib.ClearChunk"],
  );
});

test("and those that a page has no room for", async (t) => {
  const page = await openPage(t, scatteredLog("vast.log", "x".repeat(400)), { address: ADDRESS });
  assert.equal((await dataOf(page)).profiles[0].nodes.length, 2);
  await page.getByRole("searchbox").fill("ClearChunk");
  assert.equal(await tally(page), "3.0 MB (3%) is in frames that match. Some are too narrow to draw.");
  await page.getByRole("searchbox").fill("Lib.Clear");
  assertHas(await tally(page), "At least 3.0 MB (3%)");
});

test("a zoom keeps its stacks through a search, folding and a reload", async (t) => {
  const log = writeWatchLog("layers.log", [
    allocation(40e6, "App.Render", "System.Linq.Select", "App.Serve", "System.Pool.Run"),
    allocation(20e6, "App.Render", "System.Linq.Where", "App.Serve", "System.Pool.Run"),
    allocation(10e6, "System.Pool.Idle", "System.Pool.Run"),
  ]);
  for (const [fold, place, zoomed] of [
    [1, { x: 50, y: 55 }, "60.0 MB (86%), in this stack:\n\n```\nApp.Render\nApp.Serve\n```"],
    [1, { x: 1200, y: 33 }, "10.0 MB (14%), in this stack:\n\n```\nSystem.Pool.Run\n```"],
    [
      0,
      { x: 50, y: 77 },
      "40.0 MB (57%), in this stack:\n\n```\nSystem.Linq.Select\nApp.Serve\nSystem.Pool.Run\n```",
    ],
  ]) {
    const page = await openPage(t, log, { address: `${ADDRESS}?fold=${fold}` });
    await page.locator(".flame canvas").click({ position: place });
    for (const change of [
      () => page.getByRole("searchbox").fill("System."),
      () => page.getByRole("checkbox").click(),
      () => reload(page),
    ]) {
      await change();
      assertHas(await copiedMarkdown(page), `Zoomed to ${zoomed}`);
    }
  }
});

test("the ticket of an endpoint's graph is of that endpoint", async (t) => {
  const page = await openPage(t, SHOP, { address: "#/flames/critical-path?endpoint=1" });
  const ticket = await copiedMarkdown(page);
  assertHas(ticket, "### Critical path of `GET /products/{id}`");
  assertHas(ticket, "`again.html#/flames/critical-path?endpoint=1`");
  assert.doesNotMatch(ticket, /cart|priceList/i);
});
