import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  GALLERY,
  SHOP,
  assertHas,
  assertShows,
  assertWellDrawn,
  copiedMarkdown,
  figuresOf,
  follow,
  longpole,
  longpoleJson,
  openPage,
  scratch,
  textOf,
  visit,
} from "./pages.js";

const cardCalled = (page, title) =>
  page.locator(".card", { has: page.getByRole("heading", { name: title }) });

/** Two hours of one collection a minute. Three of them, from 01:00 on, are an import's, which takes the heap up. */
function writeWatchLog() {
  const lines = Array.from({ length: 120 }, (_, minute) => {
    const isImport = minute >= 60 && minute < 63;
    const name = isImport ? "App.Import.ReadAll" : "App.Pages.Render";
    return {
      schema_version: 1,
      type: "gc",
      runtime: "dotnet",
      time: new Date(Date.UTC(2026, 0, 31, 0, minute)).toISOString(),
      offset_ns: minute * 60e9,
      reason: isImport ? "large_allocation" : "small_allocation",
      generation: 2,
      heap_bytes: 50e6 + minute + (isImport ? (minute - 59) * 300e6 : 0),
      pause_ns: 2e6,
      duration_ns: 2e6,
      stack: [{ function: name }, { function: "App.Main" }],
    };
  });
  const path = join(scratch, "gc.log");
  writeFileSync(path, lines.map((line) => JSON.stringify(line) + "\n").join(""));
  return path;
}

test("a recording of memory opens on who keeps it, with the figures of --json", async (t) => {
  const page = await openPage(t, GALLERY);
  const memory = longpoleJson("memory", GALLERY, "--leaks");
  assertHas(await textOf(page, ".finding"), `still held was allocated by ${memory.retained[0].function}`);
  await follow(page, page.getByRole("link", { name: "Allocators and their stacks" }));
  const figures = await figuresOf(page);
  assertShows(figures.Allocated, memory.allocated_bytes);
  assertShows(figures.Collections, memory.collections);
  assertShows(figures.Paused, memory.pause_ns);

  for (const [title, rows] of [
    ["Retainers", memory.retained],
    ["Allocators", memory.allocations],
    ["Who set off collections", memory.gc_triggers],
  ]) {
    const amounts = await cardCalled(page, title).locator(".amount").allTextContents();
    assert.equal(amounts.length, rows.length);
    amounts.forEach((amount, rank) => assertShows(amount, rows[rank].bytes ?? rows[rank].count));
    await cardCalled(page, title).locator("summary").first().click();
    assert.equal(await cardCalled(page, title).locator(".blamed:visible").innerText(), rows[0].function);
  }
  assertHas(
    await cardCalled(page, "Types").locator("tbody tr").first().innerText(),
    memory.allocations[0].types[0],
  );
  assertHas(await copiedMarkdown(page), `\`${memory.retained[0].function}\``);
  for (const address of ["#/flames/alloc_space", "#/flames/gc-triggers"]) {
    await visit(page, address);
    await assertWellDrawn(page);
    assertHas(await cardCalled(page, "Functions").innerText(), memory.allocations[0].function);
  }
});

test("selecting a spike in a watch log shows who set off collections then", async (t) => {
  const page = await openPage(t, writeWatchLog(), { address: "#/memory" });
  const leader = () => textOf(page, ".then .ranked");
  assert.match(await leader(), /^3 \d+% App\.Import\.ReadAll large allocation/);

  const canvas = cardCalled(page, "Heap after collections").locator("canvas");
  const { x, y, width } = await canvas.boundingBox();
  await page.mouse.move(x + 0.1 * width, y + 80);
  await page.mouse.down();
  await page.mouse.move(x + 0.3 * width, y + 80);
  await page.mouse.up();
  const settingsOf = (url) => new URLSearchParams(String(url).split("?")[1]);
  await page.waitForURL((url) => settingsOf(url).get("to") - settingsOf(url).get("from") > 20 * 60e9);
  const settings = settingsOf(page.url());
  // This log has a collection on each step's very edge, which belongs to the next step.
  const [since, until] = [settings.get("from") / 1e6, settings.get("to") / 1e6 - 10];
  const stretch = ["--since", `${since}ms`, "--until", `${until}ms`];
  const [then] = longpoleJson("memory", join(scratch, "gc.log"), ...stretch).gc_triggers;
  assert.ok(then.count > 20);
  assertHas(await leader(), `${then.count} 100% App.Pages.Render`);

  await canvas.focus();
  for (let presses = 0; !(await leader()).includes("App.Import.ReadAll"); presses++) {
    assert.ok(presses < 60);
    await page.keyboard.press("ArrowRight");
  }
  assertHas(await textOf(page, ".then h3"), "2026-01-31 0");
  await assertWellDrawn(page);
});

test("a profile opens on its heaviest function and its flame graph", async (t) => {
  const profile = join(scratch, "cpu.pprof");
  longpole("export", SHOP, "--format", "pprof", "--type", "cpu", "-o", profile);
  const page = await openPage(t, profile);
  assertShows((await textOf(page, "h1")).replace("CPU: ", ""), longpoleJson("profile", profile).total);
  assertHas(await textOf(page, ".finding"), "main.recommend");
  assert.equal(await page.locator(".flame canvas").count(), 1);
  await assertWellDrawn(page);
  assertHas(await copiedMarkdown(page), "`main.recommend`");
  await visit(page, "#/memory");
  assertHas(await textOf(page, ".empty"), "longpole report");
});

test("a view without data says what to record", async (t) => {
  for (const [source, address, advice] of [
    [GALLERY, "#/endpoints", "longpole latency PID --save"],
    [GALLERY, "#/flames/critical-path", "longpole latency PID --save"],
    [GALLERY, "#/flames/cpu", "longpole report PID"],
    [SHOP, "#/flames/alloc_space", "longpole report HOST:6060"],
    [SHOP, "#/flames/gc-triggers", "longpole watch HOST:6060 --log"],
    [SHOP, "#/memory", "longpole memory HOST:6060 --leaks"],
    [writeWatchLog(), "#/endpoints", "longpole report PID"],
  ]) {
    assertHas(await textOf(await openPage(t, source, { address }), ".empty"), advice);
  }
});
