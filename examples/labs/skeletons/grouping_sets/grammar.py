"""The syntax of GROUPING SETS and CUBE. This file is yours to write, in stages 1 and 2: see LAB.md."""
