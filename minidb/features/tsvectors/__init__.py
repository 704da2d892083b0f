"""The type tsvector: the words of a document, with their positions, as full-text search keeps them.

minidb has no such search. It only stores and prints these values, so that sample databases load.
"""

NEEDS = ("arrays",)
ON_DEMAND = True
