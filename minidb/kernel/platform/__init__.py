"""What differs between Linux, macOS, Windows and a browser. No other package asks which system it runs on.

Python's own library hides most differences, so only a few small jobs are left. Each function here does one of them,
in the same way on every system as far as its caller can tell:

    memory.py      Memory that processes share, and how much memory and stack there is.
    processes.py   Starting a worker that cannot outlive its leader.
    pipes.py       Whether a worker's pipe can be read or written.
    sockets.py     Timeouts, noticing that a client has gone, and finding out whose a client is.
    files.py       Syncing, locking and renaming a file.
    console.py     Colours, quoting, closed pipes and signals.
    win32.py       The declarations of the Windows functions that the others call.

In a browser, browser_stack.py also keeps a deep statement from killing the interpreter.

A few of these, such as all of console.py, are used only by features and tools. They are here too, so that whoever ports
minidb has one folder to read.

Nothing here is needed in order to understand a database. A first reading can skip it.
"""

import sys

IS_BROWSER = sys.platform == "emscripten"
"""Pyodide has one process with one thread, and its pointers have 32 bits."""
