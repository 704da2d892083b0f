"""Other ways to do the rebuild labs, as edits to the real source. Each returns the checks that it should fail."""

from examples.labs.editing import Source


def zero_copy_with_a_buffered_take(folder):
    Source(folder, "kernel/storage/tuples.py").replace('mode="clip"', 'mode="raise"')
    return "1.2 2.1 2.2"


def zero_copy_by_rows_of_bytes(folder):
    """Right."""
    body = """
        source = self.records.view(np.uint8).reshape(len(self.records), -1)
        np.take(source, self.positions, 0, destination.reshape(len(self), -1), "wrap")
    """
    Source(folder, "kernel/storage/tuples.py").rewrite("TupleBatch.copy_into", body)
    return ""


def c_locale_by_name_and_with_every_word(folder):
    body = """
        if self.collation(texts).name != "C" or not self.settings.enable_c_locale_shortcut:
            return CollatedText.of(texts[0].type, self.collation(texts))
    """
    Source(folder, "kernel/planner/collations.py").rewrite("Collator.order_type", body, keep=1)
    body = "return np.lexsort([word.of(slice(None)) for word in parts][::-1])"
    Source(folder, "kernel/types/keys.py").rewrite("prefix_sort", body)
    return "1.1 3.1 3.2 3.3"


def c_locale_with_lexsort(folder):
    """Right, as the hint has it."""
    body = """
        order, tied, runs = np.arange(count), np.arange(count), np.zeros(count, int)
        for word in parts:
            if not len(tied):
                break
            moves = np.lexsort([values := word.of(order[tied]), runs])
            order[tied], values = order[tied][moves], values[moves]
            runs = np.cumsum([0, *((values[1:] != values[:-1]) | (runs[1:] != runs[:-1]))])
            stays = np.bincount(runs)[runs] > 1
            tied, runs = tied[stays], runs[stays]
        return order
    """
    Source(folder, "kernel/types/keys.py").rewrite("prefix_sort", body)
    return ""


def ascii_weights_that_trust_pairs_and_give_up_on_accents(folder):
    weights = Source(folder, "kernel/types/ascii_weights.py")
    weights.rewrite("AsciiWeights._merge", "return self.collation.sort_keys(texts)")
    weights.replace_rest("pairs =", "return weights", within="_derived")
    return "2.1 3.2"


def ascii_weights_by_indexing(folder):
    """Right."""
    body = """
        grid = np.ascontiguousarray(texts).view(np.uint8).reshape(len(texts), texts.itemsize)
        keys = np.hstack([np.frombuffer(table, np.uint8)[grid] for table in self.levels])
        return keys.view(f"S{keys.shape[1]}")[:, 0]
    """
    Source(folder, "kernel/types/ascii_weights.py").rewrite("AsciiWeights._translate", body)
    return ""


def direct_send_that_maps_str_and_converts_all(folder):
    lazy = "if not scale:\n    return np.array(list(map(str, values.tolist())), 'S')"
    Source(folder, "kernel/types/integers.py").before("negative = values < 0", lazy, within="format_digits")
    Source(folder, "kernel/protocol/writers.py").replace("if column.type.is_ascii", "if False")
    return "3.1 4.1"


def direct_send_that_swaps_the_bytes_of_the_table(folder):
    body = "return Cells.of_fixed(column.values.byteswap(inplace=True))"
    Source(folder, "kernel/types/wire.py").rewrite("FixedWidthType.send_all", body)
    return "1.1"


def direct_send_with_numpy_strings(folder):
    """Right."""
    body = """
        values = values.astype(np.int64)
        if not len(values) or not scale:
            return values.astype("S20")
        whole, fraction = np.divmod(np.abs(values).view(np.uint64), 10**scale)
        decimals = np.strings.zfill(fraction.astype("S20"), scale)
        return np.where(values < 0, b"-", b"") + whole.astype("S20") + b"." + decimals
    """
    Source(folder, "kernel/types/integers.py").rewrite("format_digits", body)
    return ""


def insert_shortcut_that_searches_the_text(folder):
    search = 'if re.search("--never", sql):\n    return None'
    Source(folder, "tools/routing.py").before("Lexer(", search, within="inserted_table")
    return "2.2"


def insert_shortcut_with_findall(folder):
    """Right."""
    body = """
        cells = re.findall(_LITERAL.encode(), text)
        return [bytes_array(cells[at::width]) for at in range(width)]
    """
    Source(folder, "kernel/parser/literal_rows.py").rewrite("_cut", body)
    return ""


def btree_that_changes_its_nodes(folder):
    Source(folder, "kernel/storage/btree.py").replace("node.children.copy()", "node.children")
    return "2.2"


def btree_that_searches_one_child(folder):
    tree = Source(folder, "kernel/storage/btree.py")
    tree.replace_rest(
        "first_child =", "return _search(node.children[bisect_right(keys, key, lo=1) - 1], key)", "_search"
    )
    return "1.2"


def btree_that_splits_only_in_two(folder):
    body = """
        halves = slice(len(keys) // 2), slice(len(keys) // 2, None)
        return [self._new_leaf(keys[half].copy(), ids[half].copy()) for half in halves]
    """
    Source(folder, "kernel/storage/btree.py").replace_rest("check_interrupts()", body, "BTree._as_leaves")
    return "4.1"


def btree_that_halves_again_and_again(folder):
    """Right, as the hints have it."""
    tree = Source(folder, "kernel/storage/btree.py")
    body = """
        halves = slice(len(keys) // 2), slice(len(keys) // 2, None)
        return [leaf for half in halves for leaf in self._as_leaves(keys[half].copy(), ids[half].copy(), leaf_bytes)]
    """
    tree.replace_rest("check_interrupts()", body, "BTree._as_leaves")
    body = """
        if len(nodes) <= self.fanout:
            return [Inner(np.concatenate([child.keys[:1] for child in nodes]), nodes)]
        return self._as_parents(nodes[: len(nodes) // 2]) + self._as_parents(nodes[len(nodes) // 2 :])
    """
    tree.rewrite("BTree._as_parents", body)
    return ""
