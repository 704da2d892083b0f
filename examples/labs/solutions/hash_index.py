"""Linear hashing. With n buckets, a hash is read to as many bits as n has, or one fewer if that is no bucket yet."""

from pathlib import Path

from examples.labs.editing import Source


def solve(folder: Path) -> None:
    index = Source(folder, "features/hash_index/index.py")
    index.rewrite("Hash.__init__", "self.buckets: list[list[Entry]] = [[]]\nself._entries = 0")
    index.rewrite(
        "Hash.add",
        """
        if entry := self._find(value):
            entry.row_ids.add(row_id)
            return
        self._bucket(value).append(Entry(value, {row_id}))
        self._entries += 1
        if self._entries > MOST_LOAD * len(self.buckets):
            self.buckets.append([])
            splitting = self.buckets[_parent(len(self.buckets) - 1)]
            entries, splitting[:] = splitting.copy(), []
            for entry in entries:
                self._bucket(entry.value).append(entry)
        """,
    )
    index.rewrite("Hash.search", "return entry.row_ids if (entry := self._find(value)) else ()")
    index.rewrite(
        "Hash.remove",
        """
        if entry := self._find(value):
            entry.row_ids.discard(row_id)
            if not entry.row_ids:
                self._bucket(value).remove(entry)
                self._entries -= 1
        if len(self.buckets) > max(self._entries, 1):  # far from where it grows, so that it never does both by turns
            last = self.buckets.pop()
            self.buckets[_parent(len(self.buckets))] += last
        """,
    )
    index.after(
        "Hash.remove",
        """
        def _find(self, value: Hashable) -> Entry | None:
            return next((entry for entry in self._bucket(value) if entry.value == value), None)

        def _bucket(self, value: Hashable) -> list[Entry]:
            number = _stirred(hash(value)) % 2 ** len(self.buckets).bit_length()
            return self.buckets[number if number < len(self.buckets) else _parent(number)]
        """,
    )
    index.after(
        "Hash",
        '''
        def _parent(number: int) -> int:
            """The bucket that this one is split from: the same number without its top bit."""
            return number - 2 ** (number.bit_length() - 1)


        def _stirred(number: int) -> int:
            """An integer is its own hash in Python, so multiples of 1,024 would share their low bits."""
            for _ in range(2):
                number = number * 0x9E3779B97F4A7C15 % 2**64
                number ^= number >> 32
            return number
        ''',
    )
