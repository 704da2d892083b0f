"""DDL, the data definition language: the statements that change the catalog.

editor.py   What all of them need: finding and locking an object, choosing a name, and saving a new catalog.
tables.py   CREATE TABLE.
indexes.py  CREATE INDEX, PRIMARY KEY and UNIQUE.
drop.py     DROP TABLE and DROP INDEX.

Each statement builds new catalog objects and gives them to an `Editor`. No statement has code to undo its work. An
error rolls the transaction back, and the old catalog is still there.
"""
