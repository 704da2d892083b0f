"""Other ways to do these labs, as edits to the model solutions, to show that the checks judge rightly.

Each returns the checks that it should fail.
"""

from pathlib import Path

from examples.labs.editing import Source

_JOIN = "features/merge_join/operator.py"
_INDEX = "features/hash_index/index.py"
_SETS = "features/grouping_sets/operator.py"


def merge_join_that_hashes(folder: Path) -> str:
    join = Source(folder, _JOIN)
    join.add_import("from minidb.kernel.executor.batches.joins import HashJoin")
    join.rewrite("MergeJoin.batches", "yield from HashJoin.batches(self, context)")
    return "2.1 2.2 2.3 3.1 3.3 4.1 4.2"


def merge_join_that_reads_everything_first(folder: Path) -> str:
    Source(folder, _JOIN).replace("if side.last == bound", "while side.last != AFTER_NULL")
    return "4.1"


def merge_join_that_reads_ahead(folder: Path) -> str:
    """Right: it reads until it holds a full batch."""
    join = Source(folder, _JOIN)
    more = "while side.last != AFTER_NULL and len(side._keys) < BATCH_ROWS:\n    side.read_on()"
    join.before("if side.last == bound", more)
    return ""


def merge_join_that_finds_nulls_in_the_first_key_only(folder: Path) -> str:
    Source(folder, _JOIN).replace("for key in self.left_keys]", "for key in self.left_keys[:1]]")
    return "2.3"


def hash_index_that_undoes_its_last_bucket(folder: Path) -> str:
    Source(folder, _INDEX).replace("max(self._entries, 1)", "self._entries")
    return "3.2"


def hash_index_that_hashes_the_text(folder: Path) -> str:
    Source(folder, _INDEX).replace("hash(value)", "hash(repr(value))")
    return "1.1"


def hash_index_that_doubles(folder: Path) -> str:
    body = """
        if entry := self._find(value):
            return entry.row_ids.add(row_id)
        self._bucket(value).append(Entry(value, {row_id}))
        self._entries += 1
        if self._entries > MOST_LOAD * len(self.buckets):
            old, self.buckets = self.buckets, [[] for _ in self.buckets * 2]
            for entry in sum(old, []):
                self._bucket(entry.value).append(entry)
    """
    Source(folder, _INDEX).rewrite("Hash.add", body)
    return "2.2"


def hash_index_that_is_a_dict(folder: Path) -> str:
    index = Source(folder, _INDEX)
    index.rewrite("Hash.__init__", "self.buckets, self.rows = [[]], {}")
    index.rewrite("Hash.add", "self.rows.setdefault(value, set()).add(row_id)")
    index.rewrite("Hash.search", "return self.rows.get(value, ())")
    index.rewrite("Hash.remove", "self.rows[value].discard(row_id)")
    return "1.2 2.1 2.2 2.3 3.1 3.2"


def hash_index_with_another_hash(folder: Path) -> str:
    """Right, and it grows sooner."""
    index = Source(folder, _INDEX)
    index.add_import("from hashlib import sha256")
    index.rewrite("_stirred", "return int.from_bytes(sha256(b'%d' % number).digest())")
    index.replace("> MOST_LOAD *", "> 2 *")
    return ""


def grouping_sets_that_keep_their_input(folder: Path) -> str:
    Source(folder, _SETS).replace(
        "self.owner.child.batches(context)", "list(self.owner.child.materialized_batches(context))"
    )
    return "5.1"


def grouping_sets_as_an_aggregate(folder: Path) -> str:
    """The rules then take it for a plain GROUP BY."""
    sets = Source(folder, _SETS)
    sets.replace("class GroupBySets(logical.Unary)", "class GroupBySets(logical.Aggregate)")
    return "4.3"


def grouping_sets_with_states_for_each_set(folder: Path) -> str:
    """Right. Aggregates that cannot be merged go on as before."""
    states = """
        plain = HashAggregate(self.child, keys, self.calls)
        piles: list[list[Batch]] = [[] for _ in self.sets]
        for at, batch in enumerate(_Expand(self).batches(context) if plain.can_merge else ()):
            pile = piles[at % len(piles)]
            pile[:] = [plain._merge(combine([*pile, plain._start(batch, context)]))]
        merged = [plain._finish(states) for pile in piles for states in pile]
    """
    sets = Source(folder, _SETS)
    sets.add_import("from minidb.kernel.types.batch import combine")
    sets.before("for groups in", states)
    sets.replace("for groups in", "for groups in merged if plain.can_merge else")
    return ""
