"""A table function: SELECT * FROM words('To be, or not')"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from minidb.extend import table_function


class Word(NamedTuple):
    place: int
    word: str


@table_function
def words(text: str) -> Iterator[Word]:
    for match in re.finditer(r"\w+", text):
        yield Word(match.start() + 1, match[0].lower())
