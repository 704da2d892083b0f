"""The plan cache, which lets a repeated statement skip the parser, the binder and the planner.

generic_plans  A prepared statement that runs again gets a plan in which `$1` stays open.
templates      Texts that differ only in their literals are treated as one prepared statement.

This feature uses `StatementCache` and `add_setting`. Without it every answer is the same, but short statements take
several times as long.
"""
