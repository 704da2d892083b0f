"""A collation, which puts numbers in order as a file browser does: SELECT 'page9' < 'Page10' COLLATE filenames"""

import re

from minidb.extend import collation


@collation
def filenames(text: str) -> list[int | str]:
    return [int(part) if part.isdecimal() else part.casefold() for part in re.split(r"(\d+)", text)]
