// Run replay.py under Pyodide: node in_pyodide.mjs FOLDER SCRIPTS.json
// FOLDER holds npm's pyodide in node_modules, and minidb's dependencies in packages.
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";

// A web worker of Chromium has 500 kB of stack, which is half of Node's. A little less shows that there is a margin.
setFlagsFromString("--stack-size=450");

const [folder, scripts] = process.argv.slice(2);
const { loadPyodide } = createRequire(`${folder}/`)("pyodide");
const pyodide = await loadPyodide({ args: [], env: { PYTHONDONTWRITEBYTECODE: "1" } });
pyodide.mountNodeFS("/checkout", fileURLToPath(new URL("../..", import.meta.url)));
pyodide.mountNodeFS("/packages", `${folder}/packages`);
pyodide.mountNodeFS(dirname(scripts), dirname(scripts));
pyodide.globals.set("scripts", scripts);
pyodide.runPython(`
import runpy, sys
sys.path[:0] = ["/checkout", "/packages"]
sys.argv[1:] = [scripts]
runpy.run_path("/checkout/tests/platforms/replay.py", run_name="__main__")
`);
