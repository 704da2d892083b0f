"""Other ways to do the recovery lab, as edits to its solution. Each returns the checks that it should fail."""

from pathlib import Path

from examples.labs.editing import Source

_MANAGER = "features/recovery/manager.py"


def recovery_that_does_not_write_ahead(folder: Path) -> str:
    Source(folder, _MANAGER).replace("self.log.flush(page.lsn)", "pass")
    return "1.3 7.1 7.2 8.2"


def recovery_that_undoes_a_change_twice(folder: Path) -> str:
    Source(folder, _MANAGER).replace("int(record.undo_next)", "int(record.previous)")
    return "2.2 5.1 7.2"


def recovery_whose_redo_does_not_enter_dirty_pages(folder: Path) -> str:
    Source(folder, _MANAGER).replace(
        "self._apply(page, record.slot, record.after, record.lsn)",
        "page.put(record.slot, record.after); page.lsn = record.lsn",
    )
    return "4.1 7.1"
