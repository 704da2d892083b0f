"""Puts the parser's tables into the wheel, so that the first run after installing does not spend seconds on them."""

import sys
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ParserTables(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable":  # a working copy builds its own, whenever its grammar changes
            return
        sys.path.insert(0, self.root)
        from minidb.kernel.parser import tables
        from minidb.kernel.parser.parser import POSTGRESQL
        from minidb.tools.mysql.dialect import MYSQL  # this import also loads the features

        self.scratch = tempfile.TemporaryDirectory()
        for grammar in POSTGRESQL.grammar, MYSQL.grammar:
            path = Path(self.scratch.name, tables.file_name(grammar))
            path.write_bytes(tables.file_contents(grammar, tables.cached_tables(grammar)))
            build_data["force_include"][str(path)] = (tables.SHIPPED / path.name).relative_to(self.root).as_posix()

    def finalize(self, version, build_data, artifact_path):
        if version != "editable":
            self.scratch.cleanup()
