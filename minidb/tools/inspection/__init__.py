"""Inspections: functions that look inside the engine and return what they found as plain data.

The terminal, the notebook and the playground all draw these results, so none of them reads the engine's structures.
Each result is a frozen class of numbers, strings and other such classes, which `attrs.asdict` makes ready for JSON.

plan.py    A statement's operators with their estimated and actual rows, and its plan after each rewrite rule.
heap.py    Heap pages, their row versions, and which sessions see each version.
index.py   A B+tree.
log.py     The last records of the write-ahead log.
locks.py   Who holds which locks, and who waits for whom.
tables.py  The tables, with their columns and keys.
"""
