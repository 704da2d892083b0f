"""Solutions to the labs that add what minidb lacks. Delete this folder, and everything else still works.

Each module's `solve` edits a starter. To read a solution in place, compare a starter with `start NAME DIR --solved`.
"""
