"""Bushy join trees, found by dynamic programming. `SET enable_bushy_joins = on` makes the planner use them.

search.py     The estimates and the search, on plain Python values. This file is yours to write.
planning.py   Describes the planner's joins to that search, and turns its answer into a plan. This file is complete.
"""
