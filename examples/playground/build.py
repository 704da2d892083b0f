"""Building the playground's folder of static files.

    index.html, main.js, main.css, python.js, isolation.js    The page, which esbuild bundles from src/.
    pyodide/                                                  Python, from npm.
    packages.zip                                              NumPy and minidb's other dependencies, from PyPI.
    minidb.zip                                                The minidb of this working copy, and engine/.

Whatever can be done ahead is done here, so that the page starts quickly. The parser's tables are built, and Pyodide's
own Python compiles all modules to bytecode. Only the first build needs a network, because the rest is kept in a cache.
"""

import shutil
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path

from minidb.features import load_features
from minidb.kernel.parser import tables
from minidb.kernel.parser.parser import POSTGRESQL

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
DEFAULT_FOLDER = CHECKOUT / "build" / "playground"
CACHE = HERE / ".build_cache"
PYODIDE = HERE / "node_modules" / "pyodide"

PACKAGES = ("attrs", "cloudpickle", "numpy>=2.3,<3", "platformdirs", "rich", "sly==0.5", "tzdata")
FOR_PYODIDE = ("--platform", "pyemscripten_2026_0_wasm32", "--python-version", "3.14", "--only-binary=:all:")
UNUSED = ("bin", "numpy/f2py", "**/tests", "**/include", "**/*.pyi", "**/*.a", "**/*_tests.*.so")
PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json")


class BuildError(Exception):
    pass


def build(folder: Path) -> None:
    folder = folder.resolve()
    if folder.exists() and any(folder.iterdir()) and not (folder / "minidb.zip").exists():
        raise BuildError(f"{folder} has other files in it. Name an empty folder, or one that holds an earlier build.")
    _cached("node_modules", _install_from_npm)
    dependencies = _cached("dependencies", _pack_dependencies)

    (folder / "pyodide").mkdir(parents=True, exist_ok=True)
    _pack_minidb(folder / "minidb.zip")
    shutil.copy(dependencies / "packages.zip", folder)
    for file in dependencies / "python_stdlib.zip", *(PYODIDE / name for name in PYODIDE_FILES):
        shutil.copy(file, folder / "pyodide")
    _run("node", "scripts/bundle.mjs", folder)


def compressed_size(folder: Path) -> int:
    """Return the bytes that a browser downloads from a host that uses gzip."""
    return sum(len(zlib.compress(file.read_bytes())) for file in folder.rglob("*") if file.is_file())


def _cached(name: str, make: Callable[[Path], None]) -> Path:
    """Return a folder that `make` has filled. It is made again when a list of packages changes."""
    recipe = (HERE / "package-lock.json").read_bytes() + repr((PACKAGES, FOR_PYODIDE, UNUSED)).encode()
    folder = CACHE / name
    stamp = folder / f"{zlib.crc32(recipe):08x}.done"
    if not (stamp.exists() and PYODIDE.exists()):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        make(folder)
        stamp.touch()
    return folder


def _install_from_npm(folder: Path) -> None:
    print("Installing the page's libraries with npm.", flush=True)
    _run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error")


def _pack_dependencies(folder: Path) -> None:
    print("Fetching and compiling minidb's dependencies. Later builds skip this.", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        packages, library = Path(scratch, "packages"), Path(scratch, "python_stdlib")
        options = "--quiet", "--no-deps", "--no-compile", "--ignore-requires-python", *FOR_PYODIDE
        _run(sys.executable, "-m", "pip", "install", *options, "--target", packages, *PACKAGES)
        for path in [path for pattern in UNUSED for path in packages.glob(pattern)]:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        shutil.unpack_archive(PYODIDE / "python_stdlib.zip", library)
        _run("node", "scripts/compile.mjs", scratch, "--drop-source")
        for source in packages, library:
            shutil.make_archive(str(folder / source.name), "zip", source)


def _pack_minidb(archive: Path) -> None:
    """minidb keeps its source, because it finds a feature's modules by listing them."""
    print("Packing minidb.", flush=True)
    load_features()
    grammar = POSTGRESQL.grammar
    with tempfile.TemporaryDirectory() as scratch:
        for part in CHECKOUT / "minidb", HERE / "engine":
            left_out = shutil.ignore_patterns("__pycache__", tables.SHIPPED.name)
            shutil.copytree(part, scratch / part.relative_to(CHECKOUT), ignore=left_out)
        shipped = Path(scratch, "minidb", "kernel", "parser", tables.SHIPPED.name)
        shipped.mkdir()
        (shipped / tables.file_name(grammar)).write_bytes(tables.file_contents(grammar, tables.cached_tables(grammar)))
        _run("node", "scripts/compile.mjs", scratch)
        shutil.make_archive(str(archive.with_suffix("")), "zip", scratch)


def _run(program: str, *arguments: str | Path) -> None:
    path = shutil.which(program)
    if path is None:
        raise BuildError(f"{program} was not found. The playground is built with Node.js 20 or later, and its npm.")
    subprocess.run([path, *arguments], cwd=HERE, check=True)
