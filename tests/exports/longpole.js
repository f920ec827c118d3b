// Runs the real binary on the project's own recordings.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";

export const goTrace = "examples/shop/shop.trace";
export const dotnetTrace = "tests/page/web.nettrace.zst";
export const dotnetMemory = "examples/gallery/gallery.nettrace.zst";

export const folder = mkdtempSync(join(tmpdir(), "longpole-exports-"));
after(() => rmSync(folder, { recursive: true }));

export function run(program, args, input) {
  return execFileSync(program, args, { input, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 });
}

const longpole = (...args) => run(process.env.LONGPOLE_BIN ?? "build/longpole", args);

export const answerOf = (...args) => JSON.parse(longpole(...args, "--json"));

let exported = 0;

/** Returns the file's path. */
export function exportOf(source, format, ...flags) {
  const path = join(folder, `${++exported}.${format === "folded" ? "txt" : format}`);
  longpole("export", source, "--format", format, "-o", path, ...flags);
  return path;
}
