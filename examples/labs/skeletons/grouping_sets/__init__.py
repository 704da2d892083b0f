"""GROUPING SETS and CUBE, which build on the feature `rollup`.

grammar.py     the keywords, the rules and their nodes, and how the nodes are printed
binder.py      the list of sets that each node stands for
operator.py    a logical node and an operator that group by all the sets in one pass
"""

NEEDS = ("deparser", "rollup")
