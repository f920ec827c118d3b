import assert from "node:assert/strict";
import { test } from "node:test";
import {
  SHOP,
  WEB,
  assertHas,
  assertShows,
  assertWellDrawn,
  copiedMarkdown,
  dataOf,
  figuresOf,
  follow,
  longpole,
  longpoleJson,
  openPage,
  reload,
  rerun,
  settle,
  textOf,
  visit,
} from "./pages.js";

const RECORDINGS = [
  {
    runtime: "Go",
    source: SHOP,
    endpoint: "GET /cart",
    culprit: "main.(*priceList).reload",
    caller: "main.(*priceList).keepFresh",
  },
  {
    runtime: ".NET",
    source: WEB,
    endpoint: "GET /orders/{id}",
    culprit: "Web.Children.ReadArchiveAsync",
    caller: "Web.Children.ServeSearchAsync",
  },
];

const link = (page, name) => page.getByRole("link", { name }).first();
const picture = (canvas) => canvas.evaluate((element) => element.toDataURL());

async function openSlowRequest(t, source) {
  const page = await openPage(t, source);
  await follow(page, link(page, "See a slow request"));
  return page;
}

async function assertCulpritInView(page, { culprit, caller }) {
  const frame = page.locator(".stack .blamed:visible").first();
  assert.equal(await frame.locator(".function").innerText(), culprit);
  assert.ok((await frame.boundingBox()).y < page.viewportSize().height);
  assertHas(await textOf(page, ".stack:visible"), caller);
}

for (const recording of RECORDINGS) {
  const { runtime, source } = recording;

  test(`${runtime}: the first screen has the answer, and a slow request's culprit stack is at most two clicks away`, async (t) => {
    const page = await openPage(t, source);
    const { finding, endpoints } = longpoleJson("latency", source);
    const [worst] = endpoints;
    const [cause] = worst.causes;
    assert.equal(await textOf(page, "h1"), recording.endpoint);
    assert.equal(await textOf(page, ".finding"), finding.text);
    assertHas(await textOf(page, ".next-step"), finding.next);
    assertHas(await textOf(page, ".call-path"), recording.caller);
    assertHas(await textOf(page, ".finding"), recording.culprit);
    assertShows((await figuresOf(page))["p99 without the cause"], cause.p99_without_ns);
    const { y, height } = await page.locator(".lead").boundingBox();
    assert.ok(y + height < page.viewportSize().height);

    await follow(page, link(page, "See a slow request"));
    assertHas(await textOf(page, "h1"), `Request ${cause.example} took`);
    await assertCulpritInView(page, recording);

    await page.goBack();
    await follow(page, link(page, "All causes and stacks"));
    const [, excess, part, share] = /take (.+) longer .*\. (.+) of that \((.+)\) is/.exec(
      await textOf(page, ".finding"),
    );
    assertShows(excess, worst.excess_ns);
    assertShows(part, cause.excess_ns);
    assertShows(share, cause.share);
    assertHas(await textOf(page), worst.typical[0].function);
    await follow(page, page.getByRole("link", { name: worst.slowest[0].id, exact: true }).last());
    await assertCulpritInView(page, recording);
  });

  test(`${runtime}: the figures are those of --json`, async (t) => {
    const page = await openPage(t, source);
    const latency = longpoleJson("latency", source);
    const data = await dataOf(page);
    assert.deepEqual(data.latency, latency);
    assert.deepEqual(data.memory.report.gc_triggers, longpoleJson("memory", source).gc_triggers);

    for (const [index, endpoint] of latency.endpoints.entries()) {
      await visit(page, `#/endpoint/${index}`);
      const figures = await figuresOf(page);
      assertShows(figures.Requests, endpoint.requests);
      for (const name of ["p50", "p90", "p99", "Max"])
        assertShows(figures[name], endpoint[`${name.toLowerCase()}_ns`]);
      const amounts = await page.locator(".ranking .amount").allInnerTexts();
      assert.equal(amounts.length, endpoint.causes.length);
      amounts.forEach((amount, rank) => assertShows(amount, endpoint.causes[rank].excess_ns));

      const { histogram, slow, typical, flames } = data.endpoints[index];
      const sum = (values) => values.reduce((total, value) => total + value, 0);
      assert.equal(sum(histogram.map(([, , count]) => count)), endpoint.requests);
      assert.ok(Math.abs(sum(slow) - sum(typical) - endpoint.excess_ns) < 1000);
      assert.ok(Math.abs(flames[1].total - endpoint.excess_ns) < 1000);
    }

    const { example } = latency.endpoints[0].causes[0];
    const { path, start_ns: start } = longpoleJson("latency", source, "--request", example);
    assert.deepEqual(
      data.requests
        .find(({ id }) => id === example)
        .path.map(([from, length, chain]) => [start + from, length, data.chains[chain].kind]),
      path.map((segment) => [segment.start_ns, segment.duration_ns, segment.kind]),
    );
    const profile = longpoleJson("profile", source, "--type", "cpu");
    const cpu = data.profiles.find(({ type }) => type === "cpu");
    assert.equal(cpu.total, profile.total);
    assert.equal(data.functions[cpu.top[0][0]][0], profile.functions[0].function);
  });

  test(`${runtime}: every view draws in light and dark`, async (t) => {
    const page = await openPage(t, source, { colorScheme: "dark" });
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const [{ id }] = (await dataOf(page)).requests;
    const flames = [
      "critical-path",
      "critical-path?endpoint=all",
      "slow-minus-typical",
      "cpu",
      "alloc_space",
      "gc-triggers",
    ];
    const backgrounds = [];
    for (const next of ["Light", "Dark"]) {
      for (const address of [
        "endpoints",
        "endpoint/0",
        `request/${id}`,
        ...flames.map((type) => `flames/${type}`),
        "memory",
        "",
      ]) {
        await visit(page, `#/${address}`);
        await assertWellDrawn(page);
      }
      backgrounds.push(await background());
      const before = await picture(page.locator("main canvas").first());
      await page.getByRole("button", { name: next }).click();
      assert.notEqual(await picture(page.locator("main canvas").first()), before);
    }
    assert.notEqual(...backgrounds);
  });
}

test("its sentences are the command line's", async (t) => {
  const page = await openPage(t, SHOP);
  const printed = longpole("latency", SHOP, "--all").toLowerCase();
  const sentences = await page.locator(".chain li").allTextContents();
  assert.equal(sentences.length, 3);
  for (const sentence of sentences) assertHas(printed, sentence.toLowerCase());
  for (const index of [0, 1]) {
    await visit(page, `#/endpoint/${index}`);
    assertHas(printed, (await textOf(page, ".finding")).toLowerCase().split(/\.(?: |$)/)[0]);
  }
});

test("a fan-out shows all its tasks, and says that only the last counts", async (t) => {
  const page = await openSlowRequest(t, WEB);
  const rows = page.locator(".timeline").first().locator(".rows li");
  assert.deepEqual((await rows.locator(".who").allTextContents()).slice(2).sort(), [
    "Web.Children.ReadArchiveAsync",
    "Web.Children.ReadRunnerUpAsync",
    "Web.Decoy.LoadProfileAsync",
  ]);
  const counting = await rows.and(page.locator(".counts")).locator(".who").allTextContents();
  assert.deepEqual(counting, ["Critical path", "Web.Children.ReadArchiveAsync"]);
  assertHas(
    await textOf(page, ".lesson"),
    "ran 3 tasks side by side and waited for the last, Web.Children.ReadArchiveAsync",
  );
  assertHas(await textOf(page, ".beside"), "A typical request");
});

test("a timeline shows stacks on hover, zooms and pans, and its address keeps the place", async (t) => {
  const page = await openSlowRequest(t, SHOP);
  assertHas(await textOf(page), "price items");
  const canvas = page.locator(".timeline canvas").first();
  const { x, y, width } = await canvas.boundingBox();
  await page.mouse.move(x + width / 2, y + 37);
  assertHas(await textOf(page, ".tooltip .stack"), "main.(*priceList).reload");

  const window = async () => {
    await page.waitForURL(/from=/);
    const settings = new URLSearchParams(page.url().split("?")[1]);
    return [Number(settings.get("from")), Number(settings.get("to"))];
  };
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -300);
  await page.keyboard.up("Control");
  const [from, to] = await window();
  assert.ok(from > 5e6 && to < 37e6, `${from} to ${to}`);

  const zoomed = page.url();
  await page.mouse.down();
  await page.mouse.move(x + width / 2 - 100, y + 37);
  await page.mouse.up();
  await page.waitForURL((url) => url.href !== zoomed);
  const [laterFrom, laterTo] = await window();
  assert.ok(laterFrom > from && Math.abs(laterTo - laterFrom - (to - from)) <= 2);

  const again = await openPage(t, SHOP, { address: new URL(page.url()).hash });
  await again.getByRole("button", { name: "Zoom in" }).click();
  await again.waitForURL(
    ({ hash }) => Math.abs(Number(/from=(\d+)/.exec(hash)[1]) - laterFrom - (to - from) / 4) < 3,
  );
});

test("the keyboard alone leads from the first screen through a request's steps", async (t) => {
  const page = await openPage(t, SHOP);
  const tabTo = async (selector) => {
    for (let presses = 0; (await page.locator(`${selector}:focus`).count()) === 0; presses++) {
      assert.ok(presses < 40, `Tab does not reach ${selector}`);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo("canvas");
  await page.keyboard.press("ArrowDown");
  const [slowest] = longpoleJson("latency", SHOP).endpoints[0].slowest;
  assertHas(await textOf(page, ".tooltip"), `Request ${slowest.id}`);
  await page.keyboard.press("Enter");
  await tabTo(".timeline canvas");
  const step = () => textOf(page, ".detail");
  assertHas(await step(), "wait for an HTTP response in main.(*priceList).reload");
  await page.keyboard.press("ArrowRight");
  assert.doesNotMatch(await step(), /ms of wait for an HTTP response/);
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("ArrowDown");
  assertHas(await step(), "of lock wait");
  await page.keyboard.press("+");
  await page.waitForURL(/from=/);
});

test("a dot of the scatter opens its request", async (t) => {
  const page = await openPage(t, SHOP);
  const { x, y, width } = await page.locator(".lead canvas").boundingBox();
  for (let across = 60; (await page.locator(".tooltip").count()) === 0; across += 20) {
    assert.ok(across < width);
    await page.mouse.move(x + across, y + 25);
  }
  const [, id] = /Request (\S+):/.exec(await textOf(page, ".tooltip"));
  await page.mouse.down();
  await page.mouse.up();
  await page.waitForURL(new RegExp(`#/request/${id}$`));
});

test("a flame graph can be searched and zoomed, and Back undoes the zoom", async (t) => {
  const page = await openPage(t, SHOP, { address: "#/flames/slow-minus-typical" });
  const [cause] = longpoleJson("latency", SHOP).endpoints[0].causes;
  const canvas = page.locator(".flame canvas");
  await page.getByRole("searchbox").fill("KEEPfresh");
  const [, share] = /\((\d+)%\) is in frames that match/.exec(await textOf(page));
  assert.ok(Math.abs(share / 100 - cause.share) < 0.03, share);
  await page.getByRole("searchbox").fill("no such function");
  assertHas(await textOf(page), "No frame matches");

  await visit(page, "#/flames/critical-path");
  const whole = await picture(canvas);
  await canvas.click({ position: { x: 100, y: 3 * 22 + 10 } });
  await page.waitForURL(/zoom=/);
  assert.notEqual(await picture(canvas), whole);
  await page.goBack();
  await page.locator("button:disabled", { hasText: "Zoom out" }).waitFor();
  await settle(page);
  assert.equal(await picture(canvas), whole);

  await canvas.focus();
  for (let depth = 0; depth < 3; depth++) await page.keyboard.press("ArrowDown");
  assertHas(await textOf(page, ".tooltip"), "main.recommend");
  await page.keyboard.press("Enter");
  await page.waitForURL(/zoom=/);
});

test("Copy as Markdown gives the finding of the view", async (t) => {
  const page = await openPage(t, SHOP);
  const figures = await figuresOf(page);
  const finding = await copiedMarkdown(page);
  for (const part of [
    "### `GET /cart`",
    `p99 ${figures.p99}`,
    `expect p99 near **${figures["p99 without the cause"]}**`,
    "Finding: `A slow request to GET /cart",
    "`wait for an HTTP response in main.(*priceList).reload (prices.go:33)`",
    "    main.(*priceList).keepFresh",
    `\`longpole latency ${SHOP}\``,
  ])
    assertHas(finding, part);
  await follow(page, link(page, "See a slow request"));
  assert.match(await copiedMarkdown(page), /^### Request \d+ of `GET \/cart` took .*--request \d+`\n$/s);
});

test("an address that names nothing says so", async (t) => {
  const page = await openPage(t, SHOP, { address: "#/request/999999" });
  assertHas(await textOf(page), `longpole latency ${SHOP} --request 999999`);
  for (const address of [
    "#/constructor",
    "#/endpoint/77",
    "#/flames/%E0?zoom=x.9999&endpoint=-1",
    "#/flames?zoom=9999.-1",
    "#/request/221?from=9e99&to=-4",
    "#/memory?from=x",
  ]) {
    await visit(page, address);
    await assertWellDrawn(page);
    assert.notEqual(await textOf(page), "");
  }
});

test("a healthy service gets no blame, and a next step", async (t) => {
  const flags = ["--handler", "showProduct$"];
  const page = await openPage(t, SHOP, { flags });
  const [{ id }] = longpoleJson("latency", SHOP, ...flags).endpoints[0].slowest;
  for (const address of ["#/", "#/endpoint/0", `#/request/${id}`]) {
    await visit(page, address);
    assert.equal(await page.locator(".blamed, .suspect, .finding .blame").count(), 0, address);
    assert.doesNotMatch(await page.locator("main").textContent(), /Without it/);
    if (address.includes("request")) continue;
    for (const text of [await textOf(page), await copiedMarkdown(page)])
      assertHas(text, "longpole record HOST:6060 --slower-than 10ms");
  }
  assert.doesNotMatch(longpole("latency", SHOP, ...flags, "--all"), /Without it/);
});

test("a ticket has the stack that is open, the caveat on tracing, and a command that prints it again", async (t) => {
  const shop = await openPage(t, SHOP, {
    address: "#/endpoint/1",
    flags: ["--requests", "tasks", "--app", "main."],
  });
  const printed = rerun(await copiedMarkdown(shop));
  assertHas(printed, "GET /products/{id}  163 requests");
  assert.doesNotMatch(printed, /GET \/cart/);
  await visit(shop, "#/memory");
  const ofMemory = await copiedMarkdown(shop);
  assertHas(ofMemory, `\`longpole memory ${SHOP} --app main.\``);
  assertHas(rerun(ofMemory), "collections");

  await visit(shop, "#/endpoint/0");
  const waiter = /^ {4}main\.\(\*priceList\)\.total /m;
  assert.doesNotMatch(await copiedMarkdown(shop), waiter);
  await shop.locator(".chain summary").first().click();
  assert.match(await copiedMarkdown(shop), waiter);

  assertHas(await copiedMarkdown(await openPage(t, WEB)), "Cost to the service: about");
});

test("each chart shows its keys, and the theme is remembered", async (t) => {
  const page = await openPage(t, WEB, { colorScheme: "light" });
  for (const address of ["#/", `#/request/${(await dataOf(page)).requests[0].id}`, "#/flames"]) {
    await visit(page, address);
    assertHas((await page.locator("kbd:visible").allTextContents()).join(), "Enter");
  }
  await page.getByRole("button", { name: "Dark" }).click();
  await reload(page);
  assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
});
