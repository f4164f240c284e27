import type { Page } from "@playwright/test";
import { expect, type Site, test } from "./fixtures";

const statementOf = (page: Page) => page.getByRole("textbox", { name: "Statement" });
const underlined = (page: Page) => statementOf(page).locator(".cm-fault");
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const cells = (page: Page) => page.getByRole("table", { name: "Results" }).getByRole("cell");

/** Publishes until the page shows that it has heard. */
async function publishUntil(site: Site, payload: object, shown: ReturnType<Page["locator"]>) {
  await expect(async () => {
    await site.publish("ovens", payload);
    await expect(shown.first()).toBeVisible({ timeout: 700 });
  }).toPass({ timeout: 30_000 });
}

async function complete(page: Page, typed: string, option: RegExp, key = "Enter") {
  await page.keyboard.type(typed);
  await expect(page.getByRole("option", { name: option, selected: true })).toBeVisible();
  await page.keyboard.press(key);
}

test("a rule is written by keyboard, mended, tried and saved, and its rows reach the file", async ({ page, site }) => {
  await site.open(page, "/new/rule");
  await expect(page.getByRole("link", { name: "Create a stream" })).toBeVisible();
  await site.createStream("ovens");
  await page.reload();
  await publishUntil(site, { oven: "north", temperature: 61.26 }, button(page, "temperature float"));

  await statementOf(page).press("Control+a");
  await complete(page, "sel", /^SELECT/);
  await page.keyboard.type(' "🔥" AS sign, rund(');
  await complete(page, "tempe", /^temperature/, "Tab");
  await complete(page, ") AS t FROM ov", /^ovens/);
  await expect(statementOf(page)).toHaveText('SELECT "🔥" AS sign, rund(temperature) AS t FROM ovens');
  await expect(underlined(page)).toHaveText("rund(temperature)");
  await expect(page.getByRole("alert")).toContainText('unknown function "rund"');

  await underlined(page).getByText("rund").dblclick();
  await page.keyboard.type("round");
  await expect(page.getByText("Rounds halves away from zero")).toBeVisible();
  await page.keyboard.press("Escape");
  await page.keyboard.press("End");
  await page.keyboard.type(" WHERE ");
  await expect(page.getByRole("alert")).toContainText("end");
  await expect(underlined(page)).toBeVisible();
  await page.keyboard.press("Tab");
  await expect(button(page, "oven string")).toBeFocused();
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Enter");
  await page.keyboard.type(" > 50");
  await expect(page.getByText("Valid", { exact: true })).toBeVisible();
  await expect(underlined(page)).toHaveCount(0);

  await page.keyboard.press("Control+Enter");
  await expect(page.getByText("Waiting for the first result")).toBeVisible();
  await button(page, "Stop").click();
  await expect(page.getByText("Nothing came.")).toBeVisible();
  await button(page, "Try").click();
  await publishUntil(site, { temperature: "hot" }, page.getByText("failed, and would be left out"));
  await publishUntil(site, { temperature: 70.4 }, cells(page).filter({ hasText: /^70$/ }));

  await page.getByLabel("Id", { exact: true }).fill("hot");
  await expect(page.getByRole("group", { name: "File names" })).toContainText("hot.jsonl");
  await page.keyboard.press("Control+s");
  await expect(page).toHaveURL(/#\/rules\/hot$/);
  await site.publish("ovens", { temperature: 20 }, { temperature: 88.8 });
  await expect.poll(() => site.read("hot.jsonl")).toBe('{"sign":"🔥","t":89}\n');
});

test("a join is tried on pasted rows, which also name the files", async ({ page, site }) => {
  await site.createStream("ovens");
  await site.createStream("doors");
  await site.open(page, "/new/rule?stream=ovens");
  await page.getByRole("tab", { name: "Pasted rows" }).click();
  await publishUntil(site, { id: 1, temp: 200 }, button(page, "temp bigint"));
  await button(page, "Take the latest live rows").click();
  await expect(page.getByRole("textbox", { name: "Rows of ovens" })).toContainText('{"id":1,"temp":200}');

  await statementOf(page).fill("SELECT ovens.temp, d.door FROM ovens JOIN doors AS d ON ovens.id = d.id GROUP BY ");
  await complete(page, "tumb", /^TUMBLINGWINDOW/);
  await page.keyboard.type("hh");
  await expect(statementOf(page)).toContainText("TUMBLINGWINDOW(hh, 10)");
  await page.getByLabel("Stream of the pasted rows").selectOption("doors");
  const doors = page.getByRole("textbox", { name: "Rows of doors" });
  await doors.fill('{"id": 2}\n{"id": 1, door}');
  await expect(page.getByRole("alert")).toContainText("Line 2, column 11");
  await doors.fill('{\n  "id": 1,\n  "door": "front"\n}\n[{"id": 2, "door": "back"}]');
  await button(page, "Try").click();
  await expect(cells(page)).toContainText(["200", "front"]);
  await page.getByLabel("Path", { exact: true }).fill("{{.door}}.jsonl");
  await expect(page.getByRole("group", { name: "File names" })).toContainText("front.jsonl");
});

test("faults show where they are, a refused save keeps the work, and leaving asks first", async ({ page, site }) => {
  await site.createStream("ovens");
  await site.open(page, "/new/rule");
  await button(page, "Add action").click();
  await page.getByRole("button", { name: /^mqtt/ }).click();
  const mqtt = page.getByRole("group", { name: "Action 2: mqtt" });
  await expect(mqtt.getByLabel("Topic", { exact: true })).toBeFocused();
  await expect(mqtt.getByRole("alert")).toContainText("topic");
  await statementOf(page).fill("SELECT a\nFROM ovns");
  await expect(underlined(page)).toHaveText("ovns");
  await button(page, "Save").click();
  await expect(page.getByText("Not saved")).toBeVisible();

  await page.getByRole("link", { name: "Cancel" }).click();
  await page.getByRole("dialog", { name: "Leave without saving?" }).getByRole("button", { name: "Cancel" }).click();
  await expect(statementOf(page)).toContainText("FROM ovns");
  await statementOf(page).fill("SELECT a FROM ovens");
  await mqtt.getByLabel("Topic", { exact: true }).fill("out");

  const theirs = { id: "rule1", sql: "SELECT b FROM ovens", actions: [{ nop: {} }] };
  await site.call("POST", "/rules", theirs);
  await button(page, "Save").click();
  await expect(page.getByRole("alert").filter({ hasText: "Not saved" })).toContainText("rule1");
  expect(await site.call("GET", "/rules/rule1")).toMatchObject(theirs);

  await page.getByLabel("Id", { exact: true }).fill("mine");
  await page.getByLabel("Start when saved").uncheck();
  await button(page, "Save").click();
  await expect(page).toHaveURL(/#\/rules\/mine$/);
  expect(await site.call("GET", "/rules/mine")).toEqual({
    id: "mine",
    sql: "SELECT a FROM ovens",
    actions: [{ file: { path: "mine.jsonl" } }, { mqtt: { topic: "out" } }],
    triggered: false,
  });
});

test("an edit changes only what the user did", async ({ page, site }) => {
  await site.createStream("ovens");
  const big = "9007199254740993";
  const mqtt = {
    Topic: "out",
    username: "plant",
    password: "s3cret",
    qos: 0,
    bufferLength: "BIG",
    format: "JSON",
  };
  const rule = { id: "old", version: "7", tags: ["a,b"], sql: "SELECT a FROM ovens", options: { qos: 1 }, actions: [{ mqtt }] };
  await site.call("POST", "/rules", JSON.stringify(rule).replace('"BIG"', big));
  await site.open(page, "/rules/old/sql");
  await expect(page.getByLabel("Topic", { exact: true })).toHaveValue("out");
  await expect(page.getByLabel("Format", { exact: true })).toHaveValue("json");
  await expect(page.getByText(`bufferLength: ${big}`)).toBeVisible();
  await site.call("POST", "/rules/old/stop");
  await page.getByLabel("Topic", { exact: true }).fill("elsewhere");
  await page.getByLabel("QoS", { exact: true }).clear();
  await button(page, "Save").click();
  await expect(page).toHaveURL(/#\/rules\/old$/);

  const exported = JSON.parse(await site.call("POST", "/ruleset/export?secrets=true")).rules.old;
  expect(JSON.parse(exported.replace(big, '"BIG"'))).toEqual({
    ...rule,
    triggered: false,
    actions: [{ mqtt: { ...mqtt, Topic: "elsewhere", qos: undefined } }],
  });
});

test("an action's form writes lists, pairs, numbers and nested objects", async ({ page, site }) => {
  await site.createStream("ovens");
  const actions = [{ rest: { url: site.url, method: "POST", fields: ["a"] } }];
  await site.call("POST", "/rules", { id: "web", sql: "SELECT * FROM ovens", actions, triggered: false });
  await site.open(page, "/rules/web/sql");
  await button(page, "Add to Fields").click();
  await page.keyboard.type("b");
  await button(page, "Move Fields 2 up").click();
  await page.getByLabel("Batch size").pressSequentially("1x");
  await expect(page.getByText("This must be a whole number.")).toBeVisible();
  await page.keyboard.press("Backspace");
  await page.keyboard.type("0");
  await page.getByLabel("Delimiter").pressSequentially("\\t");
  await button(page, "More settings").click();
  await button(page, "Add to Headers").click();
  await page.keyboard.type("constructor");
  await page.keyboard.press("Tab");
  await page.keyboard.type("north");
  await button(page, "OAuth").click();
  await button(page, "Access").click();
  const url = page.getByRole("group", { name: "Access" }).getByLabel("URL");
  await url.fill("x");
  await url.clear();

  await site.call("PUT", "/rules/web/tags", { tags: ["theirs"] });
  await button(page, "Save").click();
  await page.getByRole("dialog", { name: "Replace the newer version?" }).getByRole("button", { name: "Replace" }).click();
  await expect(page).toHaveURL(/#\/rules\/web$/);
  expect((await site.call("GET", "/rules/web")).actions).toEqual([
    { rest: { ...actions[0].rest, fields: ["b", "a"], batchSize: 10, delimiter: "\t", headers: { constructor: "north" } } },
  ]);
});

test("a rule with a graph opens in the flow editor, whose forms follow an undo", async ({ page, site }) => {
  await site.createStream("ovens");
  const columns = [
    { name: "total", fn: "sum", field: "t" },
    { name: "most", fn: "MAX", field: "t" },
  ];
  const nodes = {
    in: { type: "source", nodeType: "mqtt", props: { sourceType: "stream", sourceName: "ovens" } },
    sums: { type: "operator", nodeType: "aggregate", props: { window: { type: "TumblingCountWindows", size: 3 }, columns } },
    out: { type: "sink", nodeType: "nop", props: {} },
  };
  const topo = { sources: ["in"], edges: { in: ["sums"], sums: ["out"] } };
  await site.call("POST", "/rules", { id: "drawn", graph: { nodes, topo } });
  await site.open(page, "/rules/drawn/sql");
  await expect(page).toHaveURL(/#\/rules\/drawn\/flow$/);

  await page.getByRole("group", { name: "Node sums" }).click();
  const size = page.getByLabel("Size", { exact: true });
  await size.fill("${size}");
  await expect(size).toHaveAttribute("aria-invalid", "false");
  await page.getByRole("button", { name: /^Undo/ }).click();
  await expect(size).toHaveValue("3");
  await size.fill("5.");
  await expect(size).toHaveValue("5.");
  await button(page, "Move Columns 1 down").click();
  await expect(page.getByRole("group", { name: "Columns 2" }).getByLabel("Function")).toHaveValue("SUM");
  await button(page, "Save").click();
  await expect
    .poll(async () => (await site.call("GET", "/rules/drawn")).graph.nodes.sums.props)
    .toEqual({ window: { type: "TumblingCountWindows", size: 5 }, columns: columns.toReversed() });
});

test("a parameter that stands for a whole list is shown and kept", async ({ page, site }) => {
  const nodes = {
    in: { type: "source", nodeType: "input" },
    flat: { type: "operator", nodeType: "flatten", props: { fields: "${which}" } },
    out: { type: "sink", nodeType: "output" },
  };
  const graph = { nodes, topo: { edges: { in: ["flat"], flat: ["out"] } } };
  await site.call("PUT", "/flows/plain", { params: { which: ["env"] }, graph });
  await site.open(page, "/subflows/plain");
  await page.getByRole("group", { name: "Node flat" }).click();
  await expect(page.getByRole("textbox", { name: "Fields" })).toHaveValue("${which}");
  await page.getByLabel("Separator").fill("-");
  await button(page, "Save").click();
  await expect
    .poll(async () => (await site.call("GET", "/flows/plain")).graph.nodes.flat.props)
    .toEqual({ fields: "${which}", separator: "-" });
});

test("pasted rows may have the marks of a file or a mail, and cells are refused in plain words", async ({ page, site }) => {
  await site.createStream("ovens");
  await site.open(page, "/new/rule");
  await expect(page.getByRole("navigation").getByRole("link", { name: "Rules" })).toHaveAttribute("aria-current", "page");
  await page.getByRole("tab", { name: "Pasted rows" }).click();
  const rows = page.getByRole("region", { name: "Trial" }).getByRole("textbox");
  await rows.fill('\ufeff{"a":\u00a0"x\u00a0y"}\r\n');
  await button(page, "Try").click();
  expect(await page.getByRole("cell", { name: "x y" }).textContent()).toBe("x\u00a0y");
  await rows.fill("a\tb\r\n1\t2\r\n");
  await expect(page.getByText("Write each row as JSON")).toBeVisible();
});
