"""More forms of EXPLAIN: a plan as JSON, and the plan after each rewrite rule.

This feature uses `run_command` and `command_fields`, where its functions take the place of the kernel's for EXPLAIN.
"""
