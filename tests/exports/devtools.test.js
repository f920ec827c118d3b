import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { polyfillDOMRect } from "@paulirish/trace_engine/analyze-trace.mjs";
import { TraceModel } from "@paulirish/trace_engine";
import { answerOf, dotnetTrace, exportOf, folder, goTrace } from "./longpole.js";

polyfillDOMRect();

/** Returns the engine's trees, which lack any span that it could not nest, and its arrows. */
async function openInDevTools(path) {
  const { traceEvents } = JSON.parse(readFileSync(path, "utf8"));
  const model = TraceModel.Model.createWithAllHandlers();
  await model.parse(traceEvents);
  const { Renderer, Flows } = model.parsedTrace().data;
  const spans = traceEvents.filter((event) => event.ph === "X" || event.ph === "I");
  assert.deepEqual(spans.filter((span) => !Renderer.entryToNode.has(span)).slice(0, 3), []);
  assert.equal(Flows.flows.length, traceEvents.filter((event) => event.ph === "s").length);
  return { nodes: spans.map((span) => Renderer.entryToNode.get(span)), arrows: Flows.flows };
}

for (const source of [goTrace, dotnetTrace]) {
  test(`DevTools has each request of ${source} with its path inside it`, async () => {
    const { nodes, arrows } = await openInDevTools(exportOf(source, "chrome"));
    const requests = nodes.filter((node) => node.entry.cat === "request");
    const { endpoints } = answerOf("latency", source);
    assert.equal(
      requests.length,
      endpoints.reduce((sum, endpoint) => sum + endpoint.requests, 0),
    );
    for (const request of requests) {
      assert.equal(request.parent, null);
      assert.equal(
        request.children.reduce((sum, child) => sum + child.entry.dur, 0),
        request.entry.dur,
      );
    }
    assert.ok(arrows.some(([from, to]) => from.cat === "slowest path" && from.tid !== to.tid));
  });
}

test("spans with no length, or with the same ends, nest as they did in the trace", async () => {
  const trace = join(folder, "ties.trace");
  const script = `
     1 1 begin 1 tie @ main.serve
     1 1 region 1 outer @ main.serve
     1 1 region 1 inner @ main.serve
     2 1 region 1 empty @ main.serve
     2 1 endregion 1 empty @ main.serve
     2 1 block chan_receive @ main.serve main.collect
     0 2 log 0 job start @ main.work
     5 2 wake 1 @ main.work
     6 1 endregion 1 inner @ main.serve
     6 1 endregion 1 outer @ main.serve
     6 1 end 1 @ main.serve
     6 1 begin 2 tie @ main.serve
     6 1 end 2 @ main.serve
     6 1 begin 3 tie @ main.serve
     7 1 end 3 @ main.serve`;
  writeFileSync(trace, execFileSync("build/encode_trace", { input: script }));
  const { nodes } = await openInDevTools(exportOf(trace, "chrome"));

  const region = (name) => nodes.find((node) => node.entry.name === name);
  assert.deepEqual([region("inner").entry.ts, region("inner").entry.dur], [region("outer").entry.ts, 5000]);
  assert.equal(region("outer").parent, null);
  assert.equal(region("inner").parent, region("outer"));
  assert.equal(region("empty").parent, region("inner"));

  const requests = nodes.filter((node) => node.entry.cat === "request");
  assert.deepEqual(
    requests
      .map(({ entry, parent, children }) => [entry.args.id, entry.dur ?? 0, parent, children.length > 0])
      .sort(),
    [
      ["1", 5000, null, true],
      ["2", 0, null, false],
      ["3", 1000, null, true],
    ],
  );
});
