import type { Page } from "@playwright/test";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, type Site, test } from "./fixtures";

const messages = (page: Page) => page.getByRole("region", { name: "Live messages" });
const statement = (page: Page) => page.getByRole("textbox", { name: "Statement" });
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

/** Publishes until the page shows it, since nothing tells when a tap has subscribed. */
function publishUntilShown(page: Page, site: Site, topic: string, payload: object) {
  return expect(async () => {
    await site.publish(topic, payload);
    await expect(messages(page).getByRole("cell", { name: topic, exact: true }).first()).toBeVisible({ timeout: 700 });
  }).toPass({ intervals: [0] });
}

test("a stream is created, and shows its payloads as text and the fields in them", async ({ page, site }) => {
  await site.open(page, "/streams");
  await page.getByRole("link", { name: "New stream" }).click();
  await expect(page.getByLabel("Name", { exact: true })).toBeFocused();
  await page.keyboard.type("boilers");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Tab");
  await page.keyboard.type("plant/+/boiler");
  await expect(statement(page)).toContainText('DATASOURCE="plant/+/boiler"');
  await expect(page.getByText("Valid", { exact: true })).toBeVisible();
  expect(await site.call("GET", "/streams")).toEqual([]);
  await page.keyboard.press("Enter");
  await expect(messages(page)).toContainText(`Listening to plant/+/boiler on the broker tcp://127.0.0.1:${site.broker.port}`);

  const html = "<img src=x onerror=alert(1)><b>hot</b>";
  await publishUntilShown(page, site, "plant/north/boiler", { water: { temp: 95.5 }, "a b": html });
  await site.publish("plant/south/boiler", "<h1>Online</h1>", '{"serial": 9007199254740993}');
  await expect(messages(page).getByRole("row", { name: "<h1>Online</h1>" })).toContainText(/Undecodable.*invalid JSON/);
  const fields = page.getByRole("region", { name: "Fields" });
  await expect(fields.getByRole("row", { name: "water.temp" })).toContainText("float95.5");
  await expect(fields.getByRole("row", { name: "`a b`" })).toContainText(html);
  await expect(fields.getByRole("row", { name: "serial" })).toContainText("bigint9007199254740993");

  await messages(page).getByRole("button", { name: html }).first().click();
  await expect(messages(page)).toContainText('"temp": 95.5');
  await expect(page.getByRole("main").locator("img, b")).toHaveCount(0);
  await button(page, "Resume").click();
  await publishUntilShown(page, site, "plant/east/boiler", {});
  await expect(page.getByRole("link", { name: "New SQL rule" })).toHaveAttribute("href", "#/new/rule?stream=boilers");

  await button(page, "Delete").click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("No streams yet")).toBeVisible();
});

test("a topic keeps its quotes and backslashes, and a stream gets a broker and columns", async ({ page, site }) => {
  const topic = String.raw`a"b\n'c\\/d\", TYPE="file` + "\\";
  await site.createStream("other");
  await site.call("PUT", "/metadata/sources/mqtt/confKeys/taken", { qos: 2 });
  await site.open(page, "/new/stream");
  await page.getByLabel("Topic").fill(topic);
  await page.getByRole("tab", { name: "SQL" }).click();
  await page.getByRole("tab", { name: "Form" }).click();
  await page.getByLabel("Name", { exact: true }).fill("other");
  await expect(page.getByRole("alert")).toContainText("already a stream or table named other");
  await page.getByLabel("Name", { exact: true }).fill("line-1");

  await button(page, "New settings").click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Name", { exact: true }).fill("taken");
  await dialog.getByLabel("Server").fill(`mqtt://127.0.0.1:${site.broker.port}`);
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("alert")).toContainText("already mqtt settings named taken");
  await dialog.getByLabel("Name", { exact: true }).fill("plant");
  await page.keyboard.press("Enter");
  await expect(page.getByLabel("Broker")).toHaveValue("plant");

  await page.getByRole("button", { name: "Columns and other options" }).click();
  await button(page, "Add column").click();
  await page.keyboard.type("flow rate");
  await button(page, "Create").click();
  await expect(messages(page)).toContainText(`mqtt://127.0.0.1:${site.broker.port}`);
  await publishUntilShown(page, site, topic, { "flow rate": 2 });

  await page.getByRole("link", { name: "Edit" }).click();
  await expect(page.getByLabel("Topic")).toHaveValue(topic);
  await page.getByLabel("Strict validation").check();
  await button(page, "Save").click();
  await expect(messages(page)).toBeVisible();
  const stored = await site.call("GET", "/streams/line-1");
  expect(stored.Options).toEqual({ datasource: topic, type: "mqtt", format: "json", confKey: "plant", strictValidation: true });
  expect(stored.StreamFields).toEqual([{ Name: "flow rate", FieldType: "float" }]);

  await page.getByRole("navigation").getByRole("link", { name: "Streams" }).click();
  await page.getByLabel("Filter").fill('a"b');
  await expect(page.getByRole("rowheader")).toHaveText(["line-1"]);
});

test("what the form cannot hold is edited as SQL, with the fault underlined", async ({ page, site }) => {
  const sql = 'CREATE STREAM meters (kwh FLOAT DEFAULT 0, at STRUCT(lat FLOAT)) /* hall 2 */ WITH (DATASOURCE="m")';
  await site.call("POST", "/streams", { sql });
  await site.open(page, "/streams/meters/edit");
  await page.getByRole("tab", { name: "Form" }).click();
  await expect(page.getByRole("tab", { name: "SQL" })).toHaveAttribute("aria-selected", "true");
  await statement(page).press("ControlOrMeta+End");
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.insertText(', SHARD="true"');
  await expect(page.getByRole("alert")).toContainText("unknown option SHARD");
  await expect(statement(page).locator(".cm-fault")).toHaveText("SHARD");

  await page.getByRole("link", { name: "Cancel" }).click();
  await page.getByRole("dialog", { name: "Leave without saving?" }).getByRole("button", { name: "Cancel" }).click();
  await button(page, "Save").click();
  await expect(page.getByText("Not saved")).toBeVisible();
  const mended = sql.replace('"m"', '"m", SHARED="true"');
  await statement(page).fill(mended);
  await button(page, "Save").click();
  await expect(page.getByRole("region", { name: "Fields" }).getByRole("rowheader")).toHaveText(["kwh", "at", "at.lat"]);
  expect((await site.call("GET", "/streams/meters")).Statement).toBe(mended);
});

test("a table of a file is created, and read to its end", async ({ page, site }) => {
  await writeFile(join(site.files, "devices.csv"), "id,hall\nkiln,north\noven,south\n");
  await site.open(page, "/new/stream");
  await page.getByLabel("Name", { exact: true }).fill("devices");
  await page.getByLabel("Source type").selectOption("file");
  await page.getByLabel("File", { exact: true }).fill("devices.csv");
  await page.getByRole("button", { name: "Columns and other options" }).click();
  await page.getByLabel("Stream or table").selectOption("Table");
  await button(page, "Create").click();
  await expect(messages(page)).toContainText("Read to the end");
  await expect(page.getByRole("region", { name: "Fields" })).toContainText("in the last 2 rows");
  expect(await site.call("GET", "/tables")).toEqual(["devices"]);
});

test("connections show their state, and settings keep their secrets", async ({ page, site }) => {
  await site.createStream("pumps");
  await site.call("POST", "/rules", { sql: "SELECT * FROM pumps", actions: [{ nop: {} }] });
  await site.call("PUT", "/metadata/sources/mqtt/confKeys/plant", { username: "anna", password: "sesame" });
  await site.open(page, "/connections");
  const dialog = page.getByRole("dialog");
  await button(page, "Edit plant").click();
  await dialog.getByLabel("Username").fill("ben");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("row", { name: "plant" })).toContainText("username: ben");
  const { sourceConfig } = JSON.parse(await site.call("GET", "/data/export?secrets=1"));
  expect(JSON.parse(sourceConfig.mqtt).plant).toEqual({ username: "ben", password: "sesame" });

  await button(page, "New mqtt connection").click();
  await dialog.getByLabel("Name", { exact: true }).fill("cloud");
  await dialog.getByLabel("Server").fill(`tcp://127.0.0.1:${site.broker.port}`);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("row", { name: "cloud" })).toContainText("Connected");
  await site.broker.stop();
  await expect(page.getByRole("row", { name: "pumps" })).toContainText(/Down.*tcp:/);
  await button(page, "Delete cloud").click();
  await dialog.getByRole("button", { name: "Delete" }).click();
  await expect(page.getByRole("row", { name: "cloud" })).toBeHidden();
});
