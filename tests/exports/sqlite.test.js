import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { answerOf, dotnetTrace, exportOf, goTrace, run } from "./longpole.js";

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
  const [slowest, stack, duringCollections] = examples.map(([, sql]) => query(database, sql));
  assert.equal(examples.length, 3);
  assert.equal(slowest[0].function, "main.(*priceList).reload");
  assert.ok(stack.some((frame) => frame.function === "main.(*priceList).keepFresh"));
  assert.equal(
    duringCollections.reduce((sum, row) => sum + row.requests, 0),
    640,
  );
});
