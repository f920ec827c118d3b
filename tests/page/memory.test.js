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
  cardCalled,
  copiedMarkdown,
  figuresOf,
  follow,
  longpole,
  longpoleJson,
  openPage,
  reload,
  scratch,
  textOf,
  visit,
  writeWatchLog,
} from "./pages.js";

/** Two hours of one collection a minute. Three of them, from 01:00 on, are an import's, which takes the heap up. */
function logOfAnImport() {
  const lines = Array.from({ length: 120 }, (_, minute) => {
    const isImport = minute >= 60 && minute < 63;
    return {
      seconds: 60 * minute,
      reason: isImport ? "large_allocation" : "small_allocation",
      heap_bytes: 50e6 + minute + (isImport ? (minute - 59) * 300e6 : 0),
      stack: [isImport ? "App.Import.ReadAll" : "App.Pages.Render", "App.Main"],
    };
  });
  return writeWatchLog("gc.log", lines);
}

test("a recording of memory opens on who keeps it, with the figures of --json", async (t) => {
  const page = await openPage(t, GALLERY);
  const memory = longpoleJson("memory", GALLERY, "--leaks");
  assert.equal(await textOf(page, ".finding"), memory.finding.text);
  assertHas(memory.finding.text, memory.retained[0].function);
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
  const page = await openPage(t, logOfAnImport(), { address: "#/memory" });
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
    [logOfAnImport(), "#/endpoints", "longpole report PID"],
  ]) {
    assertHas(await textOf(await openPage(t, source, { address }), ".empty"), advice);
  }
});

test("beside a spike in hours of steady allocation, the culprit is who ran during the jump", async (t) => {
  const lines = Array.from({ length: 1080 }, (_, step) => {
    const [seconds, stack] = [10 * step, ["App.Pages.Render"]];
    return [
      { seconds, stack, heap_bytes: step > 700 ? 950e6 : 50e6 },
      { seconds, stack, type: "allocations", bytes: 500e6 + (step % 7) * 10e6, samples: 500 },
      step === 700
        ? { seconds, stack: ["App.Import.ReadAll"], type: "allocations", bytes: 900e6, samples: 90 }
        : [],
    ].flat();
  });
  const log = writeWatchLog("steady.log", lines.flat());
  const page = await openPage(t, log);
  assert.match(await textOf(page, ".finding"), /Memory jumped by 900 MB .* allocated by App.Import.ReadAll/);
  assert.match(
    await copiedMarkdown(page),
    /Who ran during the jump.*900 MB \(100%\): `App.Import.ReadAll`.*Allocators/s,
  );
  assert.match(longpole("memory", log), /During the jump.*\n +900 MB 100% +App.Import.ReadAll/);
  assert.equal(longpoleJson("memory", log).heap_jump.suspects[0].function, "App.Import.ReadAll");
});

test("a heap that warms up and is then flat is not growing, and one that leaks is", async (t) => {
  const times = Array.from({ length: 30 }, (_, step) => (step < 10 ? step / 50 : (step - 9) / 2));
  const lines = times.map((seconds) => ({
    seconds,
    heap_bytes: 1e6 + 60e6 * Math.min(seconds, 0.2),
    stack: ["App.Load"],
  }));
  const log = writeWatchLog("warm.log", lines);
  assert.equal(await textOf(await openPage(t, log), "h1"), "Nothing grows");
  assertHas(
    await textOf(await openPage(t, log, { address: "#/memory" }), "main"),
    "The heap after collections is 13.0 MB.",
  );
  assertHas(longpole("memory", log), "Heap after collections: 13.0 MB\n");
  assert.equal(longpoleJson("memory", log).heap_growth_bytes_per_s, 0);
  assert.match(await textOf(await openPage(t, GALLERY), ".finding"), /grows by 3\.\d MB\/s/);
});

test("a selection of the heap has counts that add up, and can be cleared", async (t) => {
  const page = await openPage(t, GALLERY, { address: "#/memory?from=0&to=16e9" });
  const sumIn = async (place) =>
    (await place.locator(".amount").allTextContents()).reduce((sum, amount) => sum + Number(amount), 0);
  assertHas(await textOf(page, ".then h3"), "the 76 collections");
  assert.equal(await sumIn(page.locator(".then")), 76);
  const whole = cardCalled(page, "Who set off collections");
  assert.equal(await sumIn(whole), 69);
  assertHas(await whole.innerText(), "Of the 76 collections, 7 began together with another");

  await visit(page, "#/memory?from=3.5e9&to=3.6e9");
  assert.match(await textOf(page, ".then .ranked"), /^1 100% Gallery\./);
  assertHas(await copiedMarkdown(page), "Who set off the collection from 3.50 s");
  await page.getByRole("button", { name: "Clear selection" }).click();
  assert.equal(await page.locator(".then h3").count(), 0);
  await page.waitForURL(/#\/memory$/);

  const spiked = await openPage(t, logOfAnImport(), { address: "#/memory" });
  assert.equal(await spiked.locator(".then h3").count(), 1);
  await spiked.locator("main canvas").first().press("Escape");
  await reload(spiked);
  assert.equal(await spiked.locator(".then h3").count(), 0);
});

test("a view without data keeps the names of providers folded away", async (t) => {
  const page = await openPage(t, GALLERY, { address: "#/endpoints" });
  assert.doesNotMatch(await textOf(page), /Microsoft|EventSource|0x/);
  await page.getByText("With dotnet-trace instead").click();
  assertHas(await textOf(page), "dotnet-trace collect -p PID");
});

test("a dump of goroutines opens on where they wait", async (t) => {
  const dump = join(scratch, "goroutines.txt");
  const goroutine =
    "goroutine 9 [chan send]:\nmain.ask<b>()\n\t/app/main.go:41 +0x3e\ncreated by main.best\n\t/app/main.go:30 +0x1a\n\n";
  writeFileSync(dump, goroutine.repeat(300));
  const page = await openPage(t, dump);
  assert.equal(await textOf(page, ".finding"), longpoleJson("memory", dump).finding.text);
  await visit(page, "#/memory");
  assertHas(await cardCalled(page, "Goroutines").innerText(), "started by main.best");
  assertHas(await copiedMarkdown(page), "300 goroutines in `main.ask<b>`");
});
