"""Other ways to do the external-sort lab, as edits to its solution. Each returns the checks that it should fail."""

from pathlib import Path

from examples.labs.editing import Source

_SORTING = "features/external_sort/sorting.py"


def external_sort_that_keeps_no_page_for_output(folder: Path) -> str:
    Source(folder, _SORTING).replace("fan_in = buffers - 1", "fan_in = buffers")
    return "4.1"


def external_sort_with_a_queue_of_runs(folder: Path) -> str:
    """Right: it merges the first few runs, and puts the result last."""
    Source(folder, _SORTING).replace(
        "[write_run(merge(group), disk) if len(group) > 1 else group[0] for group in groups]",
        "[*runs[fan_in:], write_run(merge(groups[0]), disk)]",
    )
    return ""
