import assert from "node:assert/strict";
import { test } from "node:test";
import { answerOf, dotnetMemory, dotnetTrace, exportOf, goTrace, run } from "./longpole.js";

const pprof = (...args) =>
  run(process.env.LONGPOLE_GO ?? "go", ["tool", "pprof", "-symbolize=none", ...args]);

for (const [source, type, unit] of [
  [goTrace, "cpu", "ns"],
  [goTrace, "sync", "ns"],
  [goTrace, "critical-path", "ns"],
  [dotnetTrace, "wall", "ns"],
  [dotnetTrace, "critical-path", "ns"],
  [dotnetMemory, "alloc_space", "B"],
  [dotnetMemory, "gc-triggers", ""],
]) {
  test(`go tool pprof ranks ${type} of ${source} as longpole does`, () => {
    const top = pprof(
      "-top",
      "-nodefraction=0",
      `-unit=${unit || "count"}`,
      exportOf(source, "pprof", "--type", type),
    );
    const rows = [...top.matchAll(/^ *(\d+)[a-zA-Z]* +\S+% +\S+% +(\d+)[a-zA-Z]* +\S+% +(.+)$/gm)];
    const theirs = new Map(rows.map(([, flat, cum, name]) => [name, { flat: +flat, cum: +cum }]));
    const ours = answerOf("profile", source, "--type", type).functions;
    assert.ok(ours[0].flat > 0);
    for (const { function: name, flat, cum } of ours) assert.deepEqual(theirs.get(name), { flat, cum }, name);
  });
}

test("go tool pprof splits wall time by its label", () => {
  const tags = pprof("-tags", exportOf(goTrace, "pprof", "--type", "wall"));
  assert.match(tags, /state:/);
  assert.match(tags, /: running$/m);
  assert.match(tags, /: network$/m);
});
