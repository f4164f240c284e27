import type { Page } from "@playwright/test";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, freePort, test } from "./fixtures";
import { FlowEditor, sink, source } from "./flowEditor";

const graphOf = (input: object, output: object) => ({ nodes: { in: input, out: output }, topo: { edges: { in: ["out"] } } });
const answer = (page: Page, question: string, name: string) =>
  page.getByRole("dialog", { name: question }).getByRole("button", { name, exact: true }).click();
const newer = "Replace the newer version?";

test("a flow asks before it replaces another's changes, and not about its own", async ({ page, site }) => {
  const flow = new FlowEditor(page);
  const graph = graphOf(source("memory", { datasource: "a" }), sink("nop"));
  await site.call("POST", "/rules", { id: "r", tags: ["north, east", 'a "b"'], graph });
  await site.open(page, "/rules/r/flow");
  await flow.field("Tags").press("End");
  await page.keyboard.type(", new");
  await flow.save();
  expect((await site.call("GET", "/rules/r")).tags).toEqual(["north, east", 'a "b"', "new"]);
  await flow.field("Name").fill("Mine");
  await flow.save();

  await site.call("PUT", "/rules/r", { id: "r", name: "Theirs", graph });
  await flow.field("Name").fill("Mine again");
  await flow.button("Save").click();
  await answer(page, newer, "Cancel");
  await expect(page.getByText("Not saved", { exact: true })).toBeVisible();
  expect((await site.call("GET", "/rules/r")).name).toBe("Theirs");
  await flow.button("Save").click();
  await answer(page, newer, "Replace");
  await expect.poll(async () => (await site.call("GET", "/rules/r")).name).toBe("Mine again");
});

test("a stream, a model and a sub-flow ask before they replace another's changes", async ({ page, site }) => {
  const stream = (topic: string) => ({ sql: `CREATE STREAM s () WITH (DATASOURCE="${topic}")` });
  const model = (description: string) => ({ description, properties: { t: { type: "DOUBLE" } } });
  const subflow = (description: string) => ({ description, graph: graphOf(source("input"), sink("output")) });
  const save = page.getByRole("button", { name: "Save", exact: true });
  for (const [stored, editor, version] of [
    ["/streams/s", "/streams/s/edit", stream],
    ["/models/m", "/models/m/edit", model],
    ["/flows/f", "/subflows/f", subflow],
  ] as const) {
    await site.call("PUT", stored, version("first"));
    await page.goto("about:blank");
    await site.open(page, editor);
    await expect(save).toBeVisible();
    await site.call("PUT", stored, version("theirs"));
    await save.click();
    await answer(page, newer, "Replace");
    await expect.poll(async () => JSON.stringify(await site.call("GET", stored))).toContain("first");
  }
});

test("the flow editor asks before a stop that gives up messages", async ({ page, site }) => {
  const flow = new FlowEditor(page);
  await site.createStream("plant");
  const graph = graphOf(source("mqtt", { sourceName: "plant", sourceType: "stream" }), sink("file", { path: "blocked/a.jsonl" }));
  await site.call("POST", "/rules", { id: "r", graph });
  await writeFile(join(site.files, "blocked"), "");
  await expect(async () => {
    await site.publish("plant", { a: 1 });
    const { message, lag } = await site.call("GET", "/rules/r/steps");
    expect(message).toContain("held up");
    expect(lag).toBeGreaterThan(0);
  }).toPass();
  await site.open(page, "/rules/r/flow");
  await flow.button("Stop").click();
  await answer(page, "Stop r?", "Cancel");
  expect((await site.call("GET", "/rules/r/status")).status).toBe("running");
});

test("a live preview has the secret of a stored input, until its server is changed", async ({ page, site }) => {
  const flow = new FlowEditor(page);
  const login = { server: `tcp://127.0.0.1:${site.broker.port}`, username: "anna", password: "sesame" };
  await site.call("POST", "/rules", {
    id: "r",
    triggered: false,
    graph: graphOf(source("mqtt", { datasource: "a", ...login }), sink("nop")),
  });
  await site.open(page, "/rules/r/flow");
  await flow.node("in").click();
  await flow.button("Preview its rows").click();
  await flow.preview.getByLabel("Rows from").selectOption("Live, for a minute");
  await flow.button("Show rows").click();
  await expect(async () => {
    await site.publish("a", Array(100).fill({ temp: 99 }));
    await expect(flow.preview.getByRole("cell", { name: "99" }).first()).toBeVisible({ timeout: 500 });
  }).toPass();
  await flow.field("Server").fill(`tcp://127.0.0.1:${await freePort()}`);
  await flow.button("Show rows").click();
  await expect(flow.preview).toContainText("password is masked");
});

test("a checkbox shows what settings inherit, and overrides it", async ({ page, site }) => {
  await site.call("PUT", "/metadata/sources/mqtt/confKeys/default", { insecureSkipVerify: true });
  await site.call("PUT", "/metadata/sources/mqtt/confKeys/plant", { username: "anna" });
  await site.open(page, "/connections");
  await page.getByRole("button", { name: "Edit plant" }).click();
  await page.getByRole("button", { name: "TLS" }).click();
  await expect(page.getByLabel("Accept any certificate")).toBeChecked();
  await page.getByLabel("Accept any certificate").uncheck();
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("row", { name: "plant" })).toContainText("insecureSkipVerify: false");
});
