"""Grouping by several sets in one pass. This file is yours to write, in stage 5: see LAB.md."""
