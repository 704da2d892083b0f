"""DISTINCT ON: keep the first row for each value of some keys.

    SELECT DISTINCT ON (place) place, celsius FROM reading ORDER BY place, taken DESC

gives the latest reading of each place. The sort brings equal keys together and decides which row is the first. The
Unique operator then keeps each row whose keys differ from those of the row before it.

This is a small example of a whole clause: a syntax node and a rule, two stages, a plan node and an operator.
"""

NEEDS = ("deparser",)
ON_DEMAND = True
