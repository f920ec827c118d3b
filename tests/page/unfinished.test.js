import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  assertHas,
  assertWellDrawn,
  copiedMarkdown,
  follow,
  openPage,
  scratch,
  textOf,
  visit,
} from "./pages.js";

function writeDeadlock() {
  const waitsInTransfer = (task, line) =>
    `${task} ${task} begin ${task} transfer @ main.serve\n` +
    `${task} ${task} block sync @ main.serve main.transfer:${line} sync.(*Mutex).Lock\n`;
  const script =
    "1 1 block sync @ main.nightly main.audit:22 sync.(*Mutex).Lock\n" +
    [12, 10, 10, 10].map((line, index) => waitsInTransfer(index + 2, line)).join("") +
    "4000 99 syscall @ main.tick";
  const trace = join(scratch, "deadlock.trace");
  writeFileSync(trace, execFileSync("build/encode_trace", { input: script }));
  return trace;
}

test("a deadlock leads, and an endpoint with no finished request has every view", async (t) => {
  const page = await openPage(t, writeDeadlock());
  assertHas(await textOf(page), "4 requests to transfer are stuck");
  assertHas(await copiedMarkdown(page), "likely deadlock of main.transfer and main.audit");
  await assertWellDrawn(page);

  await follow(page, page.getByRole("link", { name: "See the oldest request" }));
  assertHas(await textOf(page), "was still running after");
  await visit(page, "#/endpoint/0");
  assertHas(await textOf(page), "4 stuck, the oldest for 4.00 s");
  await assertWellDrawn(page);
  await visit(page, "#/endpoints");
  assertHas(await textOf(page), "4 stuck: likely deadlock");
});
