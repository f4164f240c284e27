import { expect, test } from "./fixtures";

const port = (type: string, param: string) => ({ type, nodeType: "asset", props: { param, paramType: "DOUBLE" } });
const window = { type: "TumblingCountWindows", size: "${size}" };
const mean = {
  params: { size: 10 },
  graph: {
    nodes: {
      in: port("source", "x"),
      average: {
        type: "operator",
        nodeType: "aggregate",
        props: { window, columns: [{ name: "y", fn: "AVERAGE", field: "x" }] },
      },
      out: port("sink", "y"),
    },
    topo: { edges: { in: ["average"], average: ["out"] } },
  },
};

test("a model gets a task, whose output changes live", async ({ page, site }) => {
  await site.call("PUT", "/flows/mean", mean);
  await site.open(page, "/models");
  await page.getByRole("link", { name: "New model" }).click();
  await page.getByRole("region", { name: "Model" }).getByLabel("Name").fill("boiler");
  const first = page.getByRole("group", { name: "Property 1" });
  await first.getByLabel("Name").fill("temperature");
  await first.getByLabel("Unit").fill("°C");
  for (const name of ["smoothed", "constructor"]) {
    await page.getByRole("button", { name: "Add property" }).click();
    await page.keyboard.type(name);
  }
  await page.getByRole("group", { name: "Property 3" }).getByLabel("Type").selectOption("STRING");
  await page.getByRole("button", { name: "Add task" }).click();
  await page.keyboard.type("smooth");
  await page.getByLabel("Sub-flow", { exact: true }).and(page.getByRole("combobox")).selectOption("mean");
  await expect(page.getByLabel("Input x").getByRole("option")).toHaveText(["Choose a property", "temperature", "smoothed"]);
  await page.getByLabel("Input x").selectOption("temperature");
  await expect(page.getByRole("alert")).toContainText("y is bound to no property");
  await page.getByLabel("Output y").selectOption("smoothed");
  await page.getByLabel("Parameter size").fill("2");
  await expect(page.getByText("Valid", { exact: true })).toBeVisible();
  await page.keyboard.press("Enter");

  await page.getByRole("button", { name: "New asset" }).click();
  await page.keyboard.type("b1\n");
  await page.getByRole("button", { name: "Set a value of b1" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Property").selectOption("temperature");
  await dialog.getByLabel("Value").fill("warm");
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("alert")).toContainText("Write a number");
  await dialog.getByLabel("Value").fill("60");
  await page.keyboard.press("Enter");
  const asset = page.getByRole("row", { name: "b1" });
  await expect(asset.getByRole("cell").nth(2)).toHaveText(/^60(now|\d+ s ago)$/);
  await site.call("POST", "/assets/b1/properties", { temperature: 65, constructor: "<b>on</b>" });
  await expect(asset).toContainText(/<b>on<\/b>.*62\.5/);
  const task = page.getByRole("region", { name: "Tasks" });
  await expect(task).toContainText("Running");
  await expect(task.getByRole("link", { name: "smooth" })).toHaveAttribute("href", "#/rules/boiler.smooth");
  await expect(task.getByRole("link", { name: "mean" })).toHaveAttribute("href", "#/subflows/mean");
  await page.getByRole("navigation").getByRole("link", { name: "Assets" }).click();
  await expect(page.getByRole("row", { name: "boiler" })).toContainText("1 running");
});

test("editing keeps what the form does not show, and asks before values are lost", async ({ page, site }) => {
  const smooth = { flow: "mean", params: { size: 2 }, inputs: { x: "a" }, outputs: { y: "b" }, options: { lateTolerance: 500 } };
  await site.call("PUT", "/flows/mean", mean);
  await site.call("PUT", "/models/boiler", { properties: { a: { type: "DOUBLE" }, b: { type: "DOUBLE" } }, tasks: { smooth } });
  await site.open(page, "/models/boiler/edit");
  const name = page.getByRole("group", { name: "Property 1" }).getByLabel("Name");
  await name.fill("b");
  await expect(page.getByRole("alert")).toHaveText("Two properties are named b.");
  await name.fill("inlet");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("dialog")).toContainText("loses its value of a,");
  await page.getByRole("button", { name: "Save and forget" }).click();
  await expect(page.getByRole("region", { name: "Tasks" })).toContainText("inlet → x");
  expect((await site.call("GET", "/models/boiler")).tasks).toEqual({ smooth: { ...smooth, inputs: { x: "inlet" } } });
});

test("assets come a page at a time, and one is found and deleted", async ({ page, site }) => {
  const assets = Object.fromEntries(Array.from({ length: 120 }, (_, i) => [`p${100 + i}`, { id: `p${100 + i}`, model: "pump" }]));
  await site.call("PUT", "/models/pump", { properties: { bar: { type: "DOUBLE" } } });
  await site.call("POST", "/data/import?partial=1", { content: JSON.stringify({ assets }) });
  await site.open(page, "/models/pump");
  const ids = page.getByRole("rowheader");
  await expect(ids).toHaveCount(50);
  await page.getByRole("button", { name: "Next page" }).click();
  await expect(ids.first()).toHaveText("p150");
  await page.getByLabel("Go to id").fill("p218");
  await expect(ids).toHaveText(["p218", "p219"]);
  await page.getByRole("button", { name: "Delete p218" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(ids).toHaveText(["p219"]);
});
