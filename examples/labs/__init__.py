"""Labs: rebuild a part of minidb, or add one that it lacks. `docs/instructors.md` says how to use them.

A lab is a handout in `handouts/`, a function in `starters.py` that takes its part out of a copy of the real source,
and a module in `checks/`, which `grader.py` runs against a student's copy.
"""
