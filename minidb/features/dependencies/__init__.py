"""DROP ... CASCADE, and the refusal to drop what other objects need.

`graph.py` says what each object depends on. DROP follows those dependencies backwards from its targets, to find
everything that would be left broken:

    view v2  --->  view v1  --->  table t

`DROP TABLE t` finds v1, and from there v2. It fails and lists the two views, unless it says CASCADE, in which case it
drops all three. Automatic dependents, such as the comment on t, are dropped in either case.

The feature uses `BEFORE_DROP` and `needed_oids`. It offers `dependencies_of` and `required_by` to a feature that adds
a kind of object, and `PART_DROPPERS` to one that adds a kind of part to tables.
"""
