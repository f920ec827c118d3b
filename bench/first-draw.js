// Prints the milliseconds from opening a page to its first screen, charts included: the median of five.
// It fails unless the footer has the text, if one is given.
//
//   node bench/first-draw.js PAGE [TEXT]
import { pathToFileURL } from "node:url";
import { launchChromium } from "../tests/page/browser.js";

const browser = await launchChromium();
const times = [];
while (times.length < 5) {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
  await page.goto(pathToFileURL(process.argv[2]).href);
  const drawn = await page.waitForFunction(() => performance.getEntriesByName("drawn")[0]?.startTime);
  times.push(await drawn.jsonValue());
  if (!(await page.locator("footer").innerText()).includes(process.argv[3] ?? "")) process.exitCode = 1;
  await page.close();
}
await browser.close();
console.log(Math.round(times.sort((one, other) => one - other)[2]));
