// Pages of a folder that holds several replicas' snapshots.
import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  SHOP,
  assertHas,
  assertWellDrawn,
  copiedMarkdown,
  openPage,
  rerun,
  scratch,
  textOf,
} from "./pages.js";

const STORED = "tests/stored/0.1.0/20261226T084551493Z-shop-latency-fe8d80";

/** The stored snapshot as that of the host shop-1, and a later one from shop-2. */
function twoReplicas(trigger, reason) {
  const folder = join(scratch, trigger);
  mkdirSync(folder);
  const first = JSON.parse(readFileSync(`${STORED}.json`, "utf8"));
  const second = { ...first, host: "shop-2", time: "2026-12-26T09:00:00.000000Z", trigger, reason };
  delete second.request;
  for (const [summary, trace] of [
    [first, `${STORED}.trace.zst`],
    [second, SHOP],
  ]) {
    const snapshot = `${summary.host}.trace`;
    copyFileSync(trace, join(folder, snapshot));
    writeFileSync(join(folder, `${summary.host}.json`), JSON.stringify({ ...summary, snapshot }));
  }
  return folder;
}

test("each snapshot is shown with its replica", async (t) => {
  const page = await openPage(t, twoReplicas("target_exit", "the process exited"));
  assert.equal(await textOf(page, "h1"), "the process exited");
  assertHas(await textOf(page), "The newest of 2 snapshots, from shop-2/shop,");
  assertHas(await textOf(page), "08:45:51 UTC shop-1/shop GET /cart took 45.4 ms");
  assertHas(await copiedMarkdown(page), "shop-2/shop");
  await assertWellDrawn(page);
});

test("snapshots that were asked for open on their pooled answer", async (t) => {
  const page = await openPage(t, twoReplicas("http", "a snapshot was asked for"));
  assert.equal(await textOf(page, "h1"), "GET /cart");
  assertHas(await textOf(page), "shop-2/shop a snapshot was asked for");
  assertHas(await textOf(page), "shop-1/shop GET /cart took 45.4 ms");
  assertHas(await copiedMarkdown(page), "main.(*priceList).reload");
  await assertWellDrawn(page);
});

test("the command for a folder of many files names them", async (t) => {
  const folder = join(scratch, "many");
  mkdirSync(folder);
  for (let copy = 0; copy < 9; copy++) copyFileSync(`${STORED}.trace.zst`, join(folder, `${copy}.trace.zst`));
  assertHas(rerun(await copiedMarkdown(await openPage(t, folder))), "9 files: ");
});

test("a folder with Go and .NET has an answer for each service", async (t) => {
  const page = await openPage(
    t,
    "tests/stored/0.1.0/20261226T084557234Z-gallery-gc_rate-10a1e3.nettrace.zst",
    {
      flags: [`${STORED}.trace.zst`],
    },
  );
  const bar = page.getByRole("navigation", { name: "Services" });
  assert.equal(await bar.locator("[aria-current]").textContent(), "gallery");
  assertHas(await textOf(page), "Gallery.Albums.RenderAsync");
  await assertWellDrawn(page);

  await bar.getByRole("link", { name: "shop" }).click();
  await page.waitForURL(/service=1/);
  await page.getByRole("link", { name: "Endpoints", exact: true }).click();
  await page.reload();
  assertHas(await textOf(page), "GET /cart");
  assert.equal(await bar.locator("[aria-current]").textContent(), "shop");
  assertHas(rerun(await copiedMarkdown(page)), "main.(*priceList).reload");
});
