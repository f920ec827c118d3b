import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { answerOf, dotnetTrace, exportOf, folder, goTrace, run } from "./longpole.js";

const query = (database, sql) => JSON.parse(run("sqlite3", ["-json", "-bail", database], sql) || "[]");

for (const source of [goTrace, dotnetTrace]) {
  test(`sqlite3 finds the figures of latency and memory for ${source}`, () => {
    const database = exportOf(source, "sqlite");
    assert.deepEqual(query(database, "PRAGMA integrity_check"), [{ integrity_check: "ok" }]);
    assert.deepEqual(
      query(
        database,
        "SELECT endpoint, count(*) AS requests, max(duration_ns) AS max FROM requests GROUP BY 1",
      ),
      answerOf("latency", source)
        .endpoints.map(({ name, requests, max_ns }) => ({ endpoint: name, requests, max: max_ns }))
        .sort((a, b) => (a.endpoint < b.endpoint ? -1 : 1)),
    );
    assert.deepEqual(query(database, "SELECT count(*) AS count FROM collections"), [
      { count: answerOf("memory", source).collections },
    ]);
    for (const wrong of [
      "requests r WHERE duration_ns IS NOT (SELECT sum(duration_ns) FROM segments WHERE request_id = r.id)",
      "segments WHERE stack_id NOT IN (SELECT id FROM stacks) OR request_stack_id NOT IN (SELECT id FROM stacks)",
    ]) {
      assert.deepEqual(query(database, `SELECT * FROM ${wrong}`), []);
    }
  });
}

test("the documented queries find the shop's fault", () => {
  const database = exportOf(goTrace, "sqlite");
  const examples = [...readFileSync("docs/export.md", "utf8").matchAll(/```sql\n([^`]+)```/g)];
  const [slowest, stack, duringCollections, weighted] = examples.map(([, sql]) => query(database, sql));
  assert.equal(examples.length, 4);
  assert.equal(weighted[0].function, "main.recommend");
  assert.equal(slowest[0].function, "main.(*priceList).reload");
  assert.ok(stack.some((frame) => frame.function === "main.(*priceList).keepFresh"));
  assert.equal(
    duringCollections.reduce((sum, row) => sum + row.requests, 0),
    640,
  );
});

/** Requests that queue for one lock, and each hold it for a millisecond. Returns the trace's path. */
function queueOf(waiters) {
  const lines = [];
  for (let id = 1; id <= waiters; ++id) {
    lines.push(`0 ${id} begin ${id} r @ main.serve`);
    if (id > 1) lines.push(`0 ${id} block sync @ main.serve sync.(*Mutex).Lock`);
  }
  for (let id = 1; id <= waiters; ++id) {
    if (id < waiters) lines.push(`${id} ${id} wake ${id + 1} @ main.serve main.update sync.(*Mutex).Unlock`);
    lines.push(`${id} ${id} end ${id} @ main.serve`);
  }
  const path = join(folder, `queue-${waiters}.trace`);
  writeFileSync(path, execFileSync("build/encode_trace", { input: lines.join("\n"), maxBuffer: 1 << 24 }));
  return path;
}

test("a queue's like steps share a row, and add up as they did apart", () => {
  const trace = queueOf(200);
  const [summed, whole] = [exportOf(trace, "sqlite"), exportOf(trace, "sqlite", "--all-paths")];
  const sums = `SELECT request_id, kind, function, stack_id, request_kind, min(start_ns), sum(duration_ns), sum(steps)
    FROM segments GROUP BY 1, 2, 3, 4, 5`;
  assert.deepEqual(query(summed, sums), query(whole, sums));
  assert.deepEqual(query(whole, "SELECT * FROM segments WHERE steps > 1 OR actor IS NULL"), []);
  const last = "SELECT steps, actor FROM segments WHERE request_id = '200' AND request_kind = 'lock'";
  assert.deepEqual(query(summed, `${last} AND kind = 'runnable'`), [{ steps: 198, actor: null }]);
  assert.ok(statSync(summed).size < statSync(whole).size / 10);
});

test("paths that are out of proportion to their trace are sampled, with weights", () => {
  const trace = queueOf(1800);
  const database = exportOf(trace, "sqlite");
  const [counts] = query(
    database,
    "SELECT count(*) AS requests, sum(weight) AS weight, sum(weight = 0) AS bare FROM requests",
  );
  assert.equal(counts.requests, 1800);
  assert.equal(counts.weight, 1800);
  assert.ok(counts.bare > 0);
  for (const wrong of [
    "requests r WHERE nullif(min(weight, 1) * duration_ns, 0) IS NOT (SELECT sum(duration_ns) FROM segments WHERE request_id = r.id)",
    "(SELECT * FROM requests ORDER BY duration_ns DESC LIMIT 10) WHERE weight != 1",
  ]) {
    assert.deepEqual(query(database, `SELECT * FROM ${wrong}`), []);
  }

  const [{ total }] = query(database, "SELECT sum(duration_ns) AS total FROM requests");
  const profile = answerOf("profile", trace, "--type", "critical-path");
  assert.ok(Math.abs(profile.total / total - 1) < 0.001, `${profile.total} of ${total}`);
  assert.match(JSON.stringify(profile.warnings), /scaled up from [\d,]+ of 1,800 requests/);
});
