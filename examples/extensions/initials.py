"""A scalar function: SELECT initials('Ada King Lovelace')"""

from minidb.extend import scalar_function


@scalar_function
def initials(name: str) -> str:
    return "".join(word[0] for word in name.split())
