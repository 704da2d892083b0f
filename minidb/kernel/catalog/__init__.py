"""The catalog: the database's record of its own tables, indexes and other objects.

Read the files in this order.

objects.py    What every object has: a number, a name, and the other objects that it depends on.
table.py      A table, with its columns and constraints.
index.py      An index of a table.
catalog.py    All the objects of one database at one moment. It never changes: DDL makes a new catalog.
persistent_map.py
              The dictionary that makes such a copy cheap.
versions.py   Which of those catalogs a transaction sees. This is what makes DDL transactional.
namespace.py  How a name in a statement leads to an object.
"""
