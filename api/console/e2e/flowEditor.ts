import type { Locator, Page } from "@playwright/test";
import { expect } from "./fixtures";

/** The parts of the flow editor, and the ways to work them. */
export class FlowEditor {
  readonly canvas: Locator;
  readonly panel: Locator;
  readonly preview: Locator;

  constructor(readonly page: Page) {
    this.canvas = page.getByRole("region", { name: "Canvas" });
    this.panel = page.getByRole("complementary", { name: "Settings" });
    this.preview = page.getByRole("region", { name: "Preview" });
  }

  button = (name: string) => this.page.getByRole("button", { name, exact: true });
  field = (name: string) => this.panel.getByRole("textbox", { name, exact: true });
  node = (name: string) => this.canvas.getByRole("group", { name: `Node ${name}`, exact: true });
  edge = (ends: string) => this.canvas.getByRole("img", { name: `Edge from ${ends}`, exact: true });
  mark = (name: string) => this.node(name).getByRole("img", { name: /^(Right|Wrong|Not checked)$/ });

  shelf(heading: string, name: string) {
    return this.page.getByRole("group", { name: heading, exact: true }).getByRole("button", { name, exact: true });
  }

  /** Drags with the mouse, in steps. The end is a part of the page, or a point on the canvas. */
  async drag(from: Locator, to: Locator | [number, number]) {
    await from.hover();
    const box = await (Array.isArray(to) ? this.canvas : to).boundingBox();
    const [x, y] = Array.isArray(to) ? to : [box.width / 2, box.height / 2];
    await this.page.mouse.down();
    await this.page.mouse.move(box.x + x, box.y + y, { steps: 4 });
    await this.page.mouse.up();
  }

  wire(from: string, output: string, to: string) {
    return this.drag(this.node(from).getByTitle(output, { exact: true }), this.node(to).getByTitle("Input", { exact: true }));
  }

  /** Presses Tab, or another key, until something has the focus. */
  async tabTo(target: Locator, key = "Tab") {
    await expect(target).toBeAttached();
    for (let n = 0; n < 60 && !(await target.evaluate((element) => element === document.activeElement)); n++)
      await this.page.keyboard.press(key);
    await expect(target).toBeFocused();
  }

  async save(button = "Save") {
    const saved = this.page.waitForResponse(
      (reply) => reply.request().method() !== "GET" && !/validate|dryRun|targets/.test(reply.url()),
    );
    await this.button(button).click();
    expect((await saved).ok()).toBe(true);
    await expect(this.page.getByText(/^(Not saved|Differs from what runs)$/)).toBeHidden();
    await expect(this.button("Save")).toBeEnabled();
  }

  async applyJson(text: string) {
    await this.button("JSON").click();
    await this.page.getByRole("textbox", { name: "JSON" }).press("Control+a");
    await this.page.keyboard.insertText(text);
    await this.button("Apply").click();
  }
}

export const source = (nodeType: string, props?: object) => ({ type: "source", nodeType, props });
export const operator = (nodeType: string, props?: object) => ({ type: "operator", nodeType, props });
export const sink = (nodeType: string, props?: object) => ({ type: "sink", nodeType, props });
