"""Offering the merge join to the planner. This file is yours to write: see LAB.md."""
