import assert from "node:assert/strict";
import { resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launchChromium } from "../page/browser.js";
import { answerOf, dotnetTrace, exportOf, goTrace } from "./longpole.js";

const browser = await launchChromium();
after(() => browser.close());

/** Returns the cells of the table of functions: total, self and name. */
async function openInSpeedscope(path) {
  const page = await browser.newPage();
  await page.goto(pathToFileURL(resolve("node_modules/speedscope/dist/release/index.html")).href);
  await page.setInputFiles("input[type=file]", path);
  await page.getByText("Sandwich").click();
  await page.locator("tr:has(td)").first().waitFor();
  const rows = await page.locator("tr:has(td)").allInnerTexts();
  await page.close();
  return rows.map((row) => row.split("\t").map((cell) => cell.trim()));
}

for (const [source, type] of [
  [goTrace, "cpu"],
  [dotnetTrace, "critical-path"],
]) {
  for (const format of ["speedscope", "folded"]) {
    test(`speedscope imports ${type} of ${source} as ${format}`, async () => {
      const rows = await openInSpeedscope(exportOf(source, format, "--type", type));
      const ours = answerOf("profile", source, "--type", type);
      const [first] = ours.functions;
      const [total, self, name] = rows[0];
      const percentIn = (cell) => Number(cell.match(/\((.+)%\)/)[1]);
      assert.equal(name, first.function);
      assert.ok(Math.abs(percentIn(self) - (100 * first.flat) / ours.total) <= 0.5, self);
      assert.ok(Math.abs(percentIn(total) - (100 * first.cum) / ours.total) <= 0.5, total);
    });
  }
}
