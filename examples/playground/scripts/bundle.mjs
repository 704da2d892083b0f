// Bundle the page into a folder that has the Python archives already: node bundle.mjs FOLDER
import { statSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const [folder] = process.argv.slice(2);
const largeFiles = ["minidb.zip", "packages.zip", "pyodide/python_stdlib.zip", "pyodide/pyodide.asm.wasm"];
const bytes = largeFiles.reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);

await build({
  entryPoints: ["index.html", "icon.svg", "main.ts", "workers/python.ts", "workers/isolation.ts"].map(
    (name) => `src/${name}`,
  ),
  entryNames: "[name]",
  outdir: folder,
  loader: { ".html": "copy", ".svg": "copy" },
  define: { DOWNLOAD_BYTES: String(bytes) },
  bundle: true,
  format: "esm",
  target: "es2022",
  minify: true,
});
