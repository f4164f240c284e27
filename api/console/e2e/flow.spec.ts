import { expect, test } from "./fixtures";
import { FlowEditor, operator, sink, source } from "./flowEditor";

test("a flow with two branches is drawn by mouse, previewed, run and counted", async ({ page, site }) => {
  const flow = new FlowEditor(page);
  await site.createStream("plant");
  await site.open(page, "/new/flow");
  await expect(flow.canvas).toContainText("Start with an input");
  await flow.field("Id").fill("sort");

  await flow.drag(flow.shelf("Input", "plant stream"), [110, 150]);
  await flow.drag(flow.shelf("Transform", "filter"), [370, 150]);
  await flow.wire("plant", "Output", "filter");
  await flow.field("Expression").fill("temp >");
  await expect(flow.node("filter")).toContainText("expected an expression");
  await expect(flow.panel).toContainText("expected an expression");
  for (const [name, output, y] of [
    ["hot", "Output true", 80],
    ["calm", "Output false", 280],
  ] as const) {
    await flow.drag(flow.shelf("Output", "file"), [640, y]);
    await flow.field("Name").fill(name);
    await flow.field("Path").fill(`${name}.jsonl`);
    await flow.wire("filter", output, name);
  }
  await expect(flow.mark("calm")).toHaveAccessibleName("Not checked");
  await flow.node("filter").click();
  await flow.field("Expression").fill("temp > 50");
  for (const name of ["plant", "filter", "hot", "calm"]) await expect(flow.mark(name)).toHaveAccessibleName("Right");

  await flow.button("Preview its rows").click();
  await flow.preview.getByLabel("Rows from").selectOption("Live, for a minute");
  await flow.button("Show rows").click();
  await expect(flow.preview).toContainText("Waiting for");
  await flow.button("Cancel").click();
  await flow.preview.getByLabel("Rows from").selectOption("Pasted rows");
  await flow.preview.getByRole("textbox", { name: "Rows for plant" }).fill('{"temp": 61} {"temp": 20} {"temp": "n/a"}');
  await flow.button("Show rows").click();
  await expect(flow.preview.getByRole("cell", { name: "61" })).toBeVisible();
  await flow.preview.getByLabel("Output").selectOption("false");
  await expect(flow.preview.getByRole("cell", { name: "20" })).toBeVisible();
  await flow.preview.getByLabel("Output").selectOption("failed rows");
  await expect(flow.preview.getByRole("cell", { name: "cannot compare" })).toBeVisible();

  await flow.field("Expression").fill("");
  await flow.field("Expression").pressSequentially("tem");
  await page.getByRole("option", { name: /^temp/ }).click();
  await page.keyboard.type(" > 50");

  await flow.save("Save and run");
  await expect(page).toHaveURL(/#\/rules\/sort\/flow$/);
  await expect(flow.edge("filter (true) to hot")).toHaveText("true · 0");
  await expect.poll(async () => (await site.call("GET", "/rules/sort/steps")).steps[0].link).toBe("connected");
  await site.publish("plant", { temp: 70 }, { temp: 10 }, { temp: 11 });
  await expect(flow.edge("filter (true) to hot")).toHaveText("true · 1");
  await expect(flow.edge("filter (false) to calm")).toHaveText("false · 2");
  await expect(flow.edge("plant to filter")).toHaveText("3");
  await expect.poll(() => site.read("hot.jsonl")).toBe('{"temp":70}\n');

  await flow.field("Expression").fill("temp > 60");
  await expect(page.getByText("Differs from what runs")).toBeVisible();
  await flow.button("Stop").click();
  await expect(page.getByText("Stopped", { exact: true })).toBeVisible();
  await flow.save();
  expect(await site.call("GET", "/rules/sort")).toMatchObject({
    triggered: false,
    graph: { nodes: { filter: { props: { expr: "temp > 60" } } } },
  });
});

test("a flow is drawn, previewed live and run by keyboard alone", async ({ page, site }) => {
  const flow = new FlowEditor(page);
  const { keyboard } = page;
  const add = async (words: string) => {
    await keyboard.press("Escape");
    await keyboard.type(`/${words}\n`);
  };
  const enter = async (target, text: string) => {
    await flow.tabTo(target);
    await keyboard.type(text);
  };
  await site.createStream("plant");
  await site.open(page, "/new/flow");
  await enter(flow.field("Id"), "keys");
  await add("plant");
  await add("filter");
  await enter(flow.field("Expression"), "temp > 50");
  await add("log");
  await add("nop");
  await keyboard.press("Escape");
  await flow.tabTo(flow.node("filter"), "Shift+Tab");
  await keyboard.press("Enter");
  await enter(flow.panel.getByLabel("New target of false"), "nop");
  await keyboard.press("Tab");
  await keyboard.press("Enter");
  await expect(page.getByText("No faults")).toBeVisible();

  await flow.tabTo(flow.button("Preview its rows"), "Shift+Tab");
  await keyboard.press("Enter");
  await enter(flow.button("Show rows"), "\n");
  await expect(async () => {
    await site.publish("plant", Array(100).fill({ temp: 99 }));
    if (await flow.preview.getByText("No rows came").isVisible()) await keyboard.press("Enter");
    await expect(flow.preview.getByRole("cell", { name: "99" }).first()).toBeVisible({ timeout: 500 });
  }).toPass({ intervals: [0] });

  await flow.tabTo(flow.button("Save and run"), "Shift+Tab");
  await keyboard.press("Enter");
  await expect(flow.button("Stop")).toBeFocused();
  await expect.poll(async () => (await site.call("GET", "/rules/keys/steps")).steps[0].link).toBe("connected");
  await site.publish("plant", { temp: 70 }, { temp: 10 });
  await expect(flow.edge("filter (true) to log_out")).toHaveText(/true · [1-9]/);
  await expect(flow.edge("filter (false) to nop_out")).toHaveText("false · 1");
});

test("edits keep the wiring, are undone, and positions are saved", async ({ page, site }) => {
  const flow = new FlowEditor(page);
  const nodes = {
    in: source("memory", { datasource: "a" }),
    first: operator("pass"),
    sort: { ...operator("switch", { cases: ["in.t > 1", "in.t > 2", "t > 3"] }), errorTo: "bad" },
    ...Object.fromEntries(["one", "two", "other", "bad"].map((name) => [name, sink("nop")])),
  };
  const edges = { in: ["first"], first: ["sort"], sort: [["one"], ["two"], [], ["other"]] };
  await site.call("POST", "/rules", { id: "r", triggered: false, graph: { nodes, topo: { sources: ["in"], edges } } });
  await site.open(page, "/rules/r/flow");

  await flow.wire("sort", "Output case 3", "first");
  await expect(page.getByText("That would make a circle")).toBeVisible();
  await flow.wire("first", "Output", "first");
  await expect(page.getByText("A node cannot lead to itself")).toBeVisible();
  await expect(flow.button("Undo")).toBeDisabled();

  await flow.node("sort").click();
  await flow.button("Move case 1 down").click();
  await expect(flow.edge("sort (case 2) to one")).toBeAttached();
  await flow.button("Remove case 3").click();
  await expect(flow.edge("sort (the rest) to other")).toBeAttached();
  for (const [old, name] of [
    ["bad", 'a "bad" one'],
    ["in", "line 1"],
  ]) {
    await flow.node(old).click();
    await flow.field("Name").fill(name);
    await flow.field("Name").press("Enter");
  }

  await flow.node("two").click();
  await page.keyboard.press("Control+d");
  await expect(flow.node("two_2")).toBeVisible();
  await flow.button("Undo").click();
  await expect(flow.node("two_2")).toBeHidden();
  await flow.button("Redo").click();
  await flow.node("two_2").click();
  await page.keyboard.press("Delete");
  await flow.node("first").click();
  await page.keyboard.press("Delete");
  await expect(flow.node("sort")).toContainText("no edge leads into it");
  await page.keyboard.press("Control+z");
  await expect(flow.edge("first to sort")).toBeAttached();

  await flow.drag(flow.node("first"), [200, 60]);
  await page.getByRole("link", { name: "Streams" }).click();
  await page.getByRole("dialog", { name: "Leave without saving?" }).getByRole("button", { name: "Cancel" }).click();
  await flow.save();
  const { graph } = await site.call("GET", "/rules/r");
  expect(graph.topo).toEqual({
    sources: ["line 1"],
    edges: { "line 1": ["first"], first: ["sort"], sort: [["two"], ["one"], ["other"]] },
  });
  expect(graph.nodes.sort).toMatchObject({ errorTo: 'a "bad" one', props: { cases: ["`line 1`.t > 2", "`line 1`.t > 1"] } });
  expect(graph.nodes.first.ui.y).toBeLessThan(graph.nodes.sort.ui.y - 100);

  await page.reload();
  const { x, y } = graph.nodes.first.ui;
  await expect(flow.node("first")).toHaveCSS("transform", `matrix(1, 0, 0, 1, ${x}, ${y})`);
  await flow.button("Lay out").click();
  await expect(flow.node("first")).not.toHaveCSS("transform", `matrix(1, 0, 0, 1, ${x}, ${y})`);
});

test("a join follows its sources' names, and an edge can be deleted and drawn again", async ({ page, site }) => {
  const flow = new FlowEditor(page);
  const join = (a: string, b: string) => ({ from: a, joins: [{ name: b, on: `${a}.k = ${b}.k AND ${a}.note != "a.k"` }] });
  const nodes = {
    a: source("memory", { datasource: "a" }),
    b: source("memory", { datasource: "b" }),
    window: operator("window", { type: "countwindow", size: 2 }),
    join: operator("join", join("a", "b")),
    out: sink("nop"),
  };
  const edges = { a: ["window"], b: ["window"], window: ["join"], join: ["out"] };
  await site.call("POST", "/rules", { id: "r", triggered: false, graph: { nodes, topo: { edges } } });
  await site.open(page, "/rules/r/flow");
  for (const name of ["a", "b"]) {
    await flow.node(name).click();
    await flow.field("Name").fill(`${name}2`);
  }
  await flow.edge("a2 to window").click();
  await page.keyboard.press("Delete");
  await expect(flow.node("a2")).toContainText("no edge leads out of it");
  await flow.drag(flow.node("a2").getByTitle("Output", { exact: true }), flow.node("window"));
  await flow.save();
  expect((await site.call("GET", "/rules/r")).graph.nodes.join.props).toEqual(join("a2", "b2"));
});

test.describe("on a tablet", () => {
  test.use({ viewport: { width: 768, height: 1024 }, hasTouch: true });

  test("taps add and wire nodes, and a new flow takes no other's place", async ({ page, site }) => {
    const flow = new FlowEditor(page);
    await site.createStream("plant");
    await site.call("POST", "/rules", { id: "taken", sql: "SELECT * FROM plant", actions: [{ nop: {} }] });
    await site.open(page, "/new/flow?stream=plant");
    await flow.field("Id").fill("taken");
    await flow.node("plant").tap();
    await flow.shelf("Transform", "flatten").tap();
    await flow.shelf("Output", "log").tap();
    await flow.node("flatten").getByTitle("Output error").tap();
    await flow.node("log_out").getByTitle("Input").tap();
    await expect(flow.edge("flatten (error) to log_out")).toBeAttached();
    await expect(page.getByText("No faults")).toBeVisible();
    await flow.button("Save").tap();
    await expect(page.getByRole("alert")).toContainText("Not saved: rule taken already exists");
    await expect(flow.edge("plant to flatten")).toBeAttached();
  });
});

test("from afar a node shows only its name and its mark", async ({ page, site }) => {
  const flow = new FlowEditor(page);
  await site.createStream("plant");
  await site.open(page, "/new/flow?stream=plant");
  const summary = flow.node("plant").getByText("stream plant");
  await expect(summary).toBeVisible();
  for (let n = 0; n < 6; n++) await flow.button("Zoom out").click();
  await expect(summary).toBeHidden();
  await expect(flow.mark("plant")).toBeVisible();
  await flow.button("Show all").click();
  await expect(summary).toBeVisible();
});
