"""A merge join, which reads two sorted inputs side by side.

operator.py    the operator
plan.py        its setting, with `add_setting`, and its cost and inputs, with `JOIN_METHODS`
"""
