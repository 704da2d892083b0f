"""The Python that runs in the browser. It uses nothing of Pyodide's, so it can also be tested without one.

playground.py   Two sessions that take turns on one thread.
console.py      One session, as the REPL's shell with the page for its terminal.
requests.py     What the page can ask for.
results.py      The rows of results, which the page fetches a few at a time.
saving.py       Which bytes of the database's files the browser has yet to store.
page.py         What all these need from the web worker.
"""
