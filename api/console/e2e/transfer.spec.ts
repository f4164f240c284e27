import type { Page } from "@playwright/test";
import { readFile } from "node:fs/promises";
import { expect, test } from "./fixtures";

const report = (page: Page) => page.getByRole("region", { name: "Report" });
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

async function choose(page: Page, buffer: Buffer) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Choose a file").click()]);
  await chooser.setFiles({ name: "export.json", mimeType: "application/json", buffer });
}

async function download(page: Page) {
  const [file] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
  return readFile(await file.path());
}

test("an export is downloaded, and imported with its report", async ({ page, site }) => {
  await Promise.all([site.createStream("same", "küche"), site.createStream("gone"), site.createStream("moved")]);
  await site.call("PUT", "/metadata/sources/mqtt/confKeys/plant", { username: "anna", password: "sesame" });
  await site.open(page, "/transfer");
  expect(String(await download(page))).not.toContain("sesame");
  await page.getByRole("radio", { name: "With secrets" }).check();
  const backup = await download(page);
  expect(backup).toEqual(Buffer.from(await site.call("GET", "/data/export?secrets=1")));

  await site.call("DELETE", "/streams/gone");
  await site.call("PUT", "/streams/moved", { sql: 'CREATE STREAM moved () WITH (DATASOURCE="elsewhere")' });
  await site.createStream("extra");
  await choose(page, backup);
  await expect(report(page).getByRole("row")).toHaveText([
    /replaced.*moved/,
    /created.*gone/,
    /Unchanged.*same/,
    /Unchanged.*plant/,
  ]);
  expect(await site.call("GET", "/streams")).toEqual(["extra", "moved", "same"]);
  await button(page, "Import").click();
  await expect(report(page)).toContainText("Imported. It changed 2 items.");
  expect(await site.call("GET", "/streams")).toEqual(["extra", "gone", "moved", "same"]);

  await choose(page, backup);
  await page.getByRole("radio", { name: "Replace everything" }).check();
  await expect(report(page).getByRole("row", { name: "Would be deleted" })).toContainText("extra");
  await site.createStream("newer");
  await button(page, "Import").click();
  await button(page, "Delete and import").click();
  await expect(page.getByRole("alert")).toContainText("changed on the daemon since the check");
  await button(page, "Check").click();
  await expect(report(page)).toContainText("extra, newer");
  await button(page, "Import").click();
  await button(page, "Delete and import").click();
  await expect(report(page)).toContainText("Imported.");
  expect(await site.call("GET", "/streams")).toEqual(["gone", "moved", "same"]);
  await expect(page.getByRole("radio", { name: "Merge" })).toBeChecked();
});

test("eKuiper's export is taken as Windows saves it, and each fault is named", async ({ page, site }) => {
  const rules = (sql: string) => ({ hot: JSON.stringify({ id: "hot", sql, actions: [{ log: {} }], options: { qos: 0 } }) });
  const streams = { küche: 'CREATE STREAM küche () WITH (DATASOURCE="k", FORMAT="JSON")' };
  await site.open(page, "/transfer");
  await page
    .getByLabel("Or paste an export")
    .fill(JSON.stringify({ streams, tables: {}, rules: rules("SELECT uper(a) FROM küche") }));
  await button(page, "Check").click();
  await expect(report(page).getByRole("row", { name: "hot" })).toContainText('unknown function "uper"');
  await expect(button(page, "Import")).toBeDisabled();

  const text = JSON.stringify({ streams, tables: {}, rules: rules("SELECT * FROM küche") }, null, 2).replaceAll("\n", "\r\n");
  const marked = `\ufeff${text}`;
  for (const bytes of [Buffer.from(marked, "utf16le"), Buffer.from(marked, "utf16le").swap16(), Buffer.from(marked)]) {
    await choose(page, Buffer.from(text, "latin1"));
    await expect(page.getByRole("alert")).toContainText("not text in UTF-8 or UTF-16");
    await choose(page, bytes);
    await expect(report(page).getByRole("row")).toHaveText([/created.*küche/, /created.*hot/]);
  }
  await button(page, "Import").click();
  await expect(report(page)).toContainText("Imported.");
  expect(await site.call("GET", "/rules")).toMatchObject([{ id: "hot", status: "running" }]);
});
