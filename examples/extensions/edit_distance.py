"""An operator, which is a function that has a symbol for its name: SELECT 'kitten' <-> 'sitting'"""

from minidb.extend import scalar_function


@scalar_function(name="<->")
def edit_distance(left: str, right: str) -> int:
    """How many letters must be added, dropped or changed. `row[n]` is the answer for the first n of `right`."""
    row = list(range(len(right) + 1))
    for letter in left:
        above, row = row, [row[0] + 1]
        for place, other in enumerate(right):
            row.append(min(row[-1] + 1, above[place + 1] + 1, above[place] + (letter != other)))
    return row[-1]
