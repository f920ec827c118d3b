// Names that look like markup, very long names, and 200 endpoints.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import {
  assertHas,
  assertWellDrawn,
  buildGo,
  copiedMarkdown,
  dataOf,
  follow,
  openPage,
  scratch,
  textOf,
  visit,
} from "./pages.js";

const AS_SHOWN = "</script><img src=x onerror=alert(1)><!-- \"'`&amp; \\x1b[31m\\x00\\u202e\ufffd\ufffd|*";

const trace = join(scratch, "a <b> & \"c\" 'd'.trace");
execFileSync(buildGo("tests/workloads/go/awkward"), [trace]);

async function addressesOf(page, part) {
  const { latency, requests } = await dataOf(page);
  const index = latency.endpoints.findIndex(({ name }) => name.includes(part));
  const [slowest] = requests
    .filter(({ endpoint }) => endpoint === index)
    .sort((one, other) => other.duration_ns - one.duration_ns);
  return {
    endpoint: `#/endpoint/${index}`,
    request: `#/request/${slowest.id}`,
    flame: `#/flames/critical-path?endpoint=${index}`,
  };
}

test("names, regions and logs show as text", async (t) => {
  const page = await openPage(t, trace);
  assert.equal(await textOf(page, ".source"), trace);
  const { endpoint, request, flame } = await addressesOf(page, "script");
  await visit(page, endpoint);
  assert.equal(await page.locator("h1").textContent(), `GET /${AS_SHOWN}`);
  assertHas(await copiedMarkdown(page), `### \`\` GET /${AS_SHOWN} \`\``);
  await visit(page, request);
  assert.deepEqual(await page.locator(".scrolls .wrap").allTextContents(), [
    AS_SHOWN,
    `${AS_SHOWN}: ${AS_SHOWN}`,
  ]);
  for (const address of [endpoint, request, flame, "#/endpoints", "#/"]) {
    await visit(page, address);
    assert.equal(await page.locator("img").count(), 0);
    assert.equal(await page.locator("script").count(), 2);
    assert.doesNotMatch(await page.locator("main").textContent(), /[\p{Cc}\u202e]/u);
  }
});

test("long names stay inside their boxes, on a small laptop too", async (t) => {
  const page = await openPage(t, trace, { viewport: { width: 1024, height: 700 } });
  for (const address of [
    ...Object.values(await addressesOf(page, "a-very-long")),
    "#/endpoints",
    "#/memory",
    "#/",
  ]) {
    await visit(page, address);
    await assertWellDrawn(page);
  }
});

test("200 endpoints are all listed, and can be filtered", async (t) => {
  const page = await openPage(t, trace);
  await follow(page, page.getByRole("link", { name: "All 200 endpoints" }));
  assert.equal(await page.locator("tbody tr").count(), 200);
  await page.getByRole("searchbox").fill("resource123");
  await follow(page, page.locator("tbody a"));
  assertHas(await textOf(page), "Too few requests for a p99");
  assertHas(await textOf(page), "marks a collection");
  await page.goBack();
  await page.getByRole("searchbox").waitFor();
  assert.equal(await page.locator("tbody tr").count(), 1);
});

test("a Go fan-out has a row for each child", async (t) => {
  const page = await openPage(t, trace);
  await visit(page, (await addressesOf(page, "GET /search")).request);
  const names = await page.locator(".timeline").first().locator(".who").allTextContents();
  assert.equal(names.filter((name) => name.startsWith("main.")).length, 4);
  assert.equal(names[4], "main.readColdStorage");
  assertHas(await textOf(page, ".lesson"), "side by side and waited for the last, main.readColdStorage");
});

test("a WaitGroup is not called a lock", async (t) => {
  const page = await openPage(t, trace);
  await visit(page, (await addressesOf(page, "GET /search")).request);
  await page.locator(".timeline canvas").first().press("ArrowDown");
  assert.match(await textOf(page, ".detail"), /^\S+ ms of WaitGroup wait .*sync\.\(\*WaitGroup\)\.Wait/);
});

test("a space after the text does not defeat the filter", async (t) => {
  const page = await openPage(t, trace, { address: "#/endpoints" });
  await page.getByRole("searchbox").fill("resource123 ");
  assert.equal(await page.locator("tbody tr").count(), 1);
  assert.match(await copiedMarkdown(page), /^### 1 of 200 endpoints, worst first\n\n- `[^`]*resource123/);
});
