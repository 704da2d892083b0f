"""The physical plan: a tree of operators, one to a file. `operator` has the contract that they share."""
