"""FETCH FIRST, which is how the SQL standard spells LIMIT, and its option WITH TIES.

    SELECT name FROM runner ORDER BY seconds FETCH FIRST 3 ROWS WITH TIES

gives the three fastest runners, and anyone else whose time equals that of the third. Without WITH TIES, the grammar
makes a plain LIMIT. With it, there is a clause, two stages, a plan node and an operator.
"""

NEEDS = ("deparser",)
ON_DEMAND = True
