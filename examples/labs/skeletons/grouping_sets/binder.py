"""The sets that GROUPING SETS and CUBE stand for. This file is yours to write, in stage 3: see LAB.md."""
