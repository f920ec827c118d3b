// Pages of the example shop as it runs, and of its recorder's snapshots.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import {
  assertHas,
  assertWellDrawn,
  binary,
  buildGo,
  copiedMarkdown,
  follow,
  openPage,
  scratch,
  textOf,
  visit,
} from "./pages.js";

process.env.XDG_CACHE_HOME = join(scratch, "cache");

function start(t, program, words) {
  const child = spawn(program, words, { stdio: ["ignore", "pipe", "ignore"] });
  const ended = once(child, "exit");
  const stop = () => {
    child.kill();
    return ended;
  };
  t.after(stop);
  return { lines: createInterface(child.stdout)[Symbol.asyncIterator](), stop };
}

test("a running service, and its snapshots", { timeout: 300_000 }, async (t) => {
  const shop = start(t, buildGo("examples/shop"), ["-port", "0", "-load", "4m"]);
  const { value: url } = await shop.lines.next();

  const live = await openPage(t, url, { flags: ["--duration", "2s"] });
  const folder = join(scratch, "snapshots");
  const recorder = start(t, binary, ["record", url, "--out", folder, "--slower-than", "20ms", "--json"]);
  let message = {};
  while (message.type !== "snapshot") message = JSON.parse((await recorder.lines.next()).value);
  await recorder.stop();
  await shop.stop();

  await visit(live, "#/endpoints");
  assertHas(await textOf(live), "GET /cart");
  await visit(live, "#/memory");
  assertHas(await textOf(live), "Go does not record types");
  await assertWellDrawn(live);

  const summary = JSON.parse(readFileSync(message.summary, "utf8"));
  for (const source of [message.path, message.summary, folder]) {
    const page = await openPage(t, source);
    assert.equal(await textOf(page, "h1"), summary.reason);
    assert.equal(await textOf(page, ".finding"), summary.answer);
    assertHas(await copiedMarkdown(page), summary.answer);
    await assertWellDrawn(page);
    if (summary.request.id === undefined) continue;
    await follow(page, page.getByRole("link", { name: "See the request" }));
    assertHas(await textOf(page, "h1"), `Request ${summary.request.id} took`);
  }
});
