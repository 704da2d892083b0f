// Compile a folder's Python modules to the bytecode of Pyodide's Python: node compile.mjs FOLDER [--drop-source]
import { loadPyodide } from "pyodide";

const [folder, option] = process.argv.slice(2);
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/folder", folder);
pyodide.globals.set("drops_source", option === "--drop-source");
const hasSucceeded = pyodide.runPython(`
import compileall, pathlib, py_compile

# Unpacking an archive changes the time of each file, so the bytecode must not depend on it.
unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
has_succeeded = compileall.compile_dir("/folder", quiet=1, legacy=drops_source, invalidation_mode=unchecked)
if drops_source:
    for source in list(pathlib.Path("/folder").rglob("*.py")):
        source.unlink()
has_succeeded
`);
process.exitCode = hasSucceeded ? 0 : 1;
