import { expect, test } from "./fixtures";

test.describe("with a token", () => {
  test.use({ token: "a long sécret of the plant" });

  test("it is asked for, and a wrong one is refused", async ({ page, site, token }) => {
    await site.open(page);
    const prompt = page.getByRole("dialog", { name: "This daemon needs its token" });
    await prompt.getByLabel("Token").fill("guess");
    await page.keyboard.press("Enter");
    await expect(prompt.getByRole("alert")).toHaveText("That is not the daemon's token.");
    await prompt.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
    await expect(prompt).toBeHidden();
    await page.getByRole("button", { name: "Lock" }).click();
    await expect(prompt).toBeVisible();
  });
});

test("a lost connection is shown, and heals", async ({ page, site }) => {
  await site.open(page);
  await expect(page.getByRole("navigation")).toBeVisible();
  await site.daemon.stop();
  const banner = page.getByText("The connection to the daemon is lost");
  await expect(banner).toBeVisible();
  await site.daemon.start();
  await expect(banner).toBeHidden();
});
