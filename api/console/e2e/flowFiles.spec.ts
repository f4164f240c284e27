import { readFile } from "node:fs/promises";
import { expect, test } from "./fixtures";
import { FlowEditor, operator, sink, source } from "./flowEditor";

const lessPositions = (text: string) => JSON.parse(text, (key, value) => (key === "x" || key === "y" ? undefined : value));

test("opening and saving loses nothing, and the JSON view takes any graph", async ({ page, site }) => {
  const flow = new FlowEditor(page);
  const ui = { colour: "red" };
  const rule = {
    ...{ id: "r", name: "Kept", version: "7", tags: ["a, b"], triggered: false, options: { qos: 1, sendError: true } },
    graph: {
      nodes: {
        in: { ...source("memory", { datasource: "a", errorTo: "constructor" }), ui },
        ["__proto__"]: { ...operator("valuemap", { field: "k", map: { big: "BIG" } }), errorTo: "constructor", ui },
        check: { ...operator("filter", { Expr: "k > 1" }), ui },
        constructor: { ...sink("mqtt", { topic: "t", username: "u", password: "secret", bufferLength: 5 }), ui },
      },
      topo: { sources: ["in"], edges: { in: ["__proto__"], ["__proto__"]: ["check"], check: [[], ["constructor"]] } },
      ui: { theirs: [1] },
    },
  };
  await site.call("POST", "/rules", JSON.stringify(rule).replace('"BIG"', "9007199254740993"));
  const stored = async () => (await fetch(`${site.url}/rules/r`)).text();
  const before = await stored();
  await site.open(page, "/rules/r/flow");
  for (const name of Object.keys(rule.graph.nodes)) await flow.node(name).click();
  await expect(page.getByText("No faults")).toBeVisible();
  await expect(flow.button("Undo")).toBeDisabled();
  await flow.save();
  expect(lessPositions(await stored())).toEqual(lessPositions(before));
  expect(await stored()).toContain("9007199254740993");
  expect(JSON.stringify(await site.call("GET", "/data/export?secrets=1"))).toContain("secret");

  await flow.applyJson('{"graph": {"nodes": {"a": {}}, "topo": {"edges": {"a": [1]}}}}');
  await expect(page.getByRole("dialog")).toContainText("The edges of a must be names");
  await flow.button("Cancel").click();
  await flow.button("Discard").click();
  const nodes = { a: operator("pass"), b: operator("nonsense"), c: null, d: sink("log") };
  await flow.applyJson(
    JSON.stringify({ graph: { nodes, topo: { edges: { a: [["a", "b", "b"], ["gone"]], b: ["a"], d: ["c"], ghost: ["a"] } } } }),
  );
  await expect(flow.node("a")).toContainText('an edge leads to "gone"');
  await expect(flow.panel).toContainText("ghost: there is no such node");
  await flow.button("Undo").click();
  await expect(flow.edge("check (false) to constructor")).toBeAttached();
});

test("a sub-flow is drawn, previewed, used with each of its outputs, and opened from its node", async ({ page, site }) => {
  const flow = new FlowEditor(page);
  await site.open(page, "/subflows");
  await page.getByRole("link", { name: "New sub-flow" }).click();
  await flow.field("Name").fill("plausible");
  await flow.field("New parameter").fill("most");
  await flow.button("Add").click();
  await flow.field("Default of most").fill("100");
  await flow.node("input").click();
  await flow.shelf("Transform", "filter").click();
  await flow.field("Expression").fill("t <= ${mots}");
  await expect(flow.node("filter")).toContainText("mots");
  await flow.field("Expression").fill("t <= ${most}");
  await flow.wire("filter", "Output true", "output");
  await flow.button("Preview its rows").click();
  await flow.preview.getByRole("textbox", { name: "Rows for input" }).fill('{"t": 42} {"t": 500}');
  await flow.button("Show rows").click();
  await expect(flow.preview.getByRole("row")).toHaveText(["t", "42"]);
  await flow.shelf("Output", "output").click();
  await expect(page.getByText("No faults")).toBeVisible();
  expect(await site.call("GET", "/flows")).toEqual([]);
  await flow.save();
  await expect(page).toHaveURL(/#\/subflows\/plausible$/);

  // One list of edges has the rows of both outputs.
  const nodes = {
    in: source("rows", { rows: [{ t: 1 }, { t: 7 }, { t: 8 }] }),
    sub: operator("subflow", { flow: "plausible" }),
    all: sink("nop"),
  };
  await site.call("POST", "/rules", {
    id: "r",
    triggered: false,
    graph: { nodes, topo: { edges: { in: ["sub"], sub: ["all"] } } },
  });
  await site.open(page, "/rules/r/flow");
  await flow.node("sub").click();
  await flow.field("most").fill("5");
  await flow.save("Save and run");
  await expect(flow.edge("sub (output) to all")).toHaveText("output · 1");
  await expect(flow.edge("sub (output_2) to all")).toHaveText("output_2 · 2");
  await flow.panel
    .getByRole("group", { name: "Edges of output_2" })
    .getByRole("button", { name: "Remove the edge to all" })
    .click();
  await flow.save();
  expect((await site.call("GET", "/rules/r")).graph.topo.edges.sub).toEqual([["all"], []]);

  await page.getByRole("link", { name: "Open the sub-flow" }).click();
  await expect(flow.node("filter")).toContainText("t <= ${most}");
  await page.getByRole("navigation").getByRole("link", { name: "Sub-flows" }).click();
  await flow.button("Delete plausible").click();
  await flow.button("Delete").click();
  await expect(page.getByText("flow plausible is used by rule r")).toBeVisible();
});

test("a flow for the tasks of assets has ends of its own", async ({ page, site }) => {
  const flow = new FlowEditor(page);
  await site.open(page, "/new/subflow");
  await flow.field("Name").fill("copy");
  for (const name of ["input", "output"]) {
    await flow.node(name).click();
    await flow.button("Delete").click();
  }
  for (const heading of ["Input", "Output"]) {
    await flow.shelf(heading, "asset").click();
    await flow.field("Param").fill("x");
    await flow.panel.getByLabel("Param type").selectOption("DOUBLE");
  }
  await expect(flow.mark("asset_out")).toHaveAccessibleName("Right");
  await flow.save();
  await page.getByRole("navigation").getByRole("link", { name: "Sub-flows" }).click();
  await expect(page.getByRole("row", { name: "copy Tasks of assets" })).toBeVisible();
});

test("a .ktr is imported in its own encoding, with its parameters, or refused step by step", async ({ page, site }) => {
  const flow = new FlowEditor(page);
  const example = await readFile("../../etc/examples/flows/orders.ktr", "utf8");
  const choose = (text: string) =>
    page
      .getByLabel("File", { exact: true })
      .setInputFiles({ name: "orders.ktr", mimeType: "text/xml", buffer: Buffer.from(text, "latin1") });
  await site.open(page, "/new/flow");
  await flow.button("Import .ktr").click();
  await choose(example.replace("ValueMapper", "ScriptValueMod"));
  await flow.button("Import").click();
  await expect(page.getByRole("row", { name: /Status.*ScriptValueMod.*not supported/ })).toBeVisible();

  await choose(example.replace("UTF-8", "ISO-8859-1").replaceAll("Valid?", "Gültig?"));
  await page.getByLabel("REJECTED").fill("bad & worse");
  await flow.button("Import").click();
  await expect(flow.node("Gültig?")).toBeVisible();
  await expect(flow.node("Rejected")).toContainText("bad & worse.txt");
  await flow.button("Undo").click();
  await expect(flow.canvas).toContainText("Start with an input");
  await flow.button("Redo").click();
  await flow.save();
  expect(await site.call("GET", "/rules/orders")).toMatchObject({ triggered: false, options: { sendNilField: true } });
});
