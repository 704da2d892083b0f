"""The playground: minidb in a web page. docs/playground.md is its manual.

    python -m examples.playground

The page runs minidb itself under Pyodide, which is CPython compiled to WebAssembly. A statement takes this path:

    src/session.ts  ->  src/engine.ts  ->  src/workers/python.ts  ->  engine/playground.py  ->  minidb
    the editor          the page's end     a web worker               two sessions

build.py     Makes the folder of static files.
server.py    Serves it on this machine.
browser.py   Opens it in Chromium, to time it or to test it.
engine/      The Python that runs in the browser.
src/         The page, in TypeScript. Start at main.ts. src/views/ has one file for each picture.
"""
