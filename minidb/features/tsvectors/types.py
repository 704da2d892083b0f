"""Reading a tsvector. Its words are sorted, and the positions of a word that comes twice are merged.

>>> print(TSVECTOR.parse("rat:3 'fat cat':2A rat:1"))
'fat cat':2A 'rat':1,3
"""

import re

import numpy as np

from minidb.features.arrays.spelled import CanonicalText
from minidb.features.arrays.types import add_array_type
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.types.base import Category
from minidb.kernel.types.names import register_type

LAST_POSITION, MOST_POSITIONS = 16_383, 256
_QUOTED = r"'((?:[^'\\]|''|\\.)++)'"
_BARE = r"((?:[^\s'\\]|\\.)(?:[^\s:\\]|\\.)*+)"
_PLACE = r"0*[1-9][0-9]{0,8}[A-Da-d]?"
_ENTRY = re.compile(rf"\s*+(?:{_QUOTED}|{_BARE})(?::({_PLACE}(?:,{_PLACE})*+)(?!\S)|(?!:))", re.ASCII | re.DOTALL)


class TsvectorType(CanonicalText):
    category = Category.OTHER
    zero = ""

    def parse(self, text: str) -> str:
        words: dict[str, dict[int, str]] = {}  # for each word, its weight at each position, from A down to D
        end = 0
        while entry := _ENTRY.match(text, end):
            check_interrupts()
            quoted, bare, places = entry.groups("")
            word = re.sub(r"(?s)\\(.)|'(')" if quoted else r"(?s)\\(.)()", r"\1\2", quoted or bare)
            weights = words.setdefault(word, {})
            for number, weight in re.findall(r"(\d+)(\w?)", places.upper()):
                position = min(int(number), LAST_POSITION)
                weights[position] = min(weight or "D", weights.get(position, "D"))
            end = entry.end()
        if text[end:].strip():
            raise SqlError(SqlState.SYNTAX_ERROR, f'syntax error in tsvector: "{text}"')
        return " ".join(_entry_text(word, words[word]) for word in sorted(words))


def _entry_text(word: str, weights: dict[int, str]) -> str:
    quoted = "'" + word.replace("\\", "\\\\").replace("'", "''") + "'"
    places = [f"{position}{weights[position].strip('D')}" for position in sorted(weights)[:MOST_POSITIONS]]
    return f"{quoted}:{','.join(places)}" if places else quoted


TSVECTOR = TsvectorType("tsvector", "tsvector", 3614, np.dtype("S"))
register_type(TSVECTOR)
add_array_type(TSVECTOR, 3643)
