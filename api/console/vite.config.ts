import { readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { defineConfig, type Plugin } from "vite";

/** The binary holds the assets as it serves them. */
const gzipAssets: Plugin = {
  name: "gzip-assets",
  async writeBundle({ dir = "dist" }) {
    for (const name of await readdir(join(dir, "assets"))) {
      const path = join(dir, "assets", name);
      await writeFile(`${path}.gz`, gzipSync(await readFile(path), { level: 9 }));
      await rm(path);
    }
  },
};

export default defineConfig({
  base: "./",
  plugins: [gzipAssets],
  build: {
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    license: { fileName: "assets/licenses.txt" },
    // The libraries' "use client" is for servers that render React.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
