"""An index whose nodes have few keys. As in the textbook, a node with a fanout of n has at most n - 1 of them."""

from attrs import evolve

from minidb.features.alter.rewrite import rebuild_index
from minidb.features.deparser.steps import storage_text
from minidb.features.storage_options.grammar import Fanout
from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.table import Table
from minidb.kernel.ddl.editor import Editor
from minidb.kernel.ddl.indexes import with_storage
from minidb.kernel.errors import unsupported
from minidb.kernel.storage.btree import BTree


@with_storage.register
def with_small_nodes(clause: Fanout, index: Index, table: Table, editor: Editor) -> Index:
    if index.kind != "btree":
        raise unsupported(f"the option fanout for a {index.kind} index", clause.span)
    model = index.trees[0]._replace(tree=BTree(fanout=clause.count, leaf_entries=clause.count - 1))
    return rebuild_index(evolve(index, trees=(model, model)), table, editor.context.snapshot)


@storage_text.register
def _fanout_text(index: Index) -> str:
    tree = index.trees[0].tree
    return f" WITH (fanout = {tree.fanout})" if tree.leaf_entries else ""
