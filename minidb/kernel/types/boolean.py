"""The type boolean. Its third truth value, unknown, is simply NULL.

>>> BOOLEAN.parse("Yes"), BOOLEAN.format(True)
(True, 't')
"""

import numpy as np

from minidb.kernel.types.base import Array, Category, Column
from minidb.kernel.types.wire import FixedWidthType

_WORDS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


class BooleanType(FixedWidthType):
    category = Category.BOOLEAN

    def parse(self, text: str) -> bool:
        """Any prefix of a word is enough if it has only one meaning. So `t` and `of` are, but `o` is not."""
        beginning = text.strip(" \t\n\r\f\v").lower()
        meanings = {meaning for word, meaning in _WORDS.items() if word.startswith(beginning)}
        if len(meanings) != 1:
            raise self.invalid(text)
        return meanings.pop()

    def format(self, value: bool) -> str:
        return "t" if value else "f"

    def format_all(self, column: Column) -> Array:
        return np.where(column.values, b"t", b"f")

    def cast_to_text(self, column: Column) -> Array:
        return np.where(column.values, b"true", b"false")

    def receive_all(self, data: bytes) -> Column:
        return Column(self, np.frombuffer(data, np.uint8) != 0)


BOOLEAN = BooleanType("boolean", "bool", 16, np.dtype(bool))
