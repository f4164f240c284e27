import { expect, freePort, test } from "./fixtures";

test("an empty daemon says what to do next", async ({ page, site }) => {
  await page.goto(`${site.url}/console`);
  const steps = page.getByRole("region", { name: "Get your first rule running" });
  await expect(steps).toContainText(`tcp://127.0.0.1:${site.broker.port}`);
  await steps.getByRole("link", { name: "Create a stream" }).click();
  await expect(page).toHaveURL(/new\/stream$/);
});

test("the overview has what is wrong first", async ({ page, site }) => {
  await site.createStream("plant");
  const rule = (id, sql, action) => site.call("POST", "/rules", { id, sql, actions: [action] });
  await rule("a_fine", "SELECT * FROM plant", { nop: {} });
  await rule("b_drops", "SELECT t * 2 AS double FROM plant", { nop: {} });
  await rule("c_cut_off", "SELECT * FROM plant", { rest: { url: `http://127.0.0.1:${await freePort()}` } });
  await site.publish("plant", { t: 1 }, { t: "<b>warm</b>" });
  await site.open(page);

  const rules = page.getByRole("table", { name: "Rules" });
  await expect(rules.getByRole("link")).toHaveText(["c_cut_off", "b_drops", "a_fine"]);
  await expect(page.getByRole("alert").first()).toContainText(/c_cut_off: .*refused/);
  await expect(rules.getByRole("row", { name: "b_drops" })).toContainText("<b>warm</b>");
  await expect(page.getByRole("region", { name: "Connections" })).toContainText("Connected");
  await expect(page.getByRole("group", { name: "Memory" })).toContainText(/\d MiB/);

  // A drop shows as the difference between two polls.
  await expect(async () => {
    await site.publish("plant", { t: "hot" });
    await expect(page.getByRole("alert").last()).toContainText(/b_drops: rows are being dropped.*hot/, { timeout: 3000 });
  }).toPass();

  await rules.getByRole("button", { name: "Stop b_drops" }).click();
  await expect(rules.getByRole("link")).toHaveText(["c_cut_off", "a_fine", "b_drops"]);
  expect((await site.call("GET", "/rules/b_drops/status")).status).toBe("stopped");
});

test("a thousand rules can be scrolled and searched", async ({ page, site }) => {
  await site.createStream("plant");
  const ids = Array.from({ length: 1000 }, (_, n) => `rule${`${n}`.padStart(3, "0")}`);
  const rules = Object.fromEntries(
    ids.map((id) => [id, JSON.stringify({ id, sql: "SELECT * FROM plant", actions: [{ nop: {} }] })]),
  );
  await site.call("POST", "/ruleset/import", { content: JSON.stringify({ rules }) });
  await site.open(page, "/rules");

  const links = page.getByRole("table", { name: "Rules" }).getByRole("link");
  await links.first().hover();
  expect(await links.count()).toBeLessThan(50);
  await page.mouse.wheel(0, 100_000);
  await expect(links.last()).toHaveText("rule999");
  await page.getByLabel("Find a rule").fill("e77");
  await expect(links).toHaveText(ids.slice(770, 780));
});

test("a rule's page has its plan, counts, rows, drops and files", async ({ page, site }) => {
  await site.createStream("plant");
  await site.call("POST", "/rules", {
    id: "hot",
    sql: "SELECT id, t FROM plant WHERE t > 50",
    actions: [{ file: { path: "hot.jsonl" } }],
  });
  await site.publish("plant", { t: 20 }, "<i>Online</i>");
  await site.open(page, "/rules/hot");

  await expect(page.getByRole("region", { name: "Plan" }).getByRole("listitem")).toContainText([
    "Data source",
    "t > 50",
    "Project",
  ]);
  await expect(page.getByRole("region", { name: "Dropped, by reason" })).toContainText("<i>Online</i>");
  await expect(page.getByRole("region", { name: "Steps" }).getByRole("row", { name: "filter" }).getByRole("cell")).toHaveText([
    "1",
    "0",
    "0",
    "0",
  ]);

  const live = page.getByRole("region", { name: "Live rows" });
  await expect(async () => {
    await site.publish("plant", '{"id": 9007199254740993, "t": 61.5}');
    await expect(live.getByRole("cell", { name: "9007199254740993" }).first()).toBeVisible({ timeout: 1000 });
  }).toPass();
  await live.getByRole("tab", { name: "Table" }).press("ArrowRight");
  await live.getByRole("combobox").filter({ hasText: "id" }).selectOption("t");
  await expect(live.getByRole("figure", { name: "t over time" }).locator("canvas")).toBeVisible();

  await page.getByRole("button", { name: "hot.jsonl" }).click();
  await expect(page.getByRole("dialog")).toContainText('{"id":9007199254740993,"t":61.5}');
  await page.keyboard.press("Escape");

  await page.getByRole("button", { name: "Delete" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("No rules yet")).toBeVisible();
});
