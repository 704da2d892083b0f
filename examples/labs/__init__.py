"""Labs: rebuild a part of minidb, or add one that it lacks. `docs/instructors.md` says how to use them.

A lab has a handout in `handouts/`, and a module in `checks/`, which `grader.py` runs against a student's copy.
`working_copy.py` makes that copy. It takes out the parts that comments in the source mark, as `markers.py` explains,
or adds an unfinished feature from `skeletons/`. `rubric.py` adds an instructor's private checks and weights, and
`submissions.py` marks a whole class.
"""
