"""More forms of EXPLAIN: a plan as JSON, and the plan after each rewrite rule."""
