"""More of EXPLAIN: each operator's cost, a plan as JSON, the plan after each rule, and the choices that were made."""
