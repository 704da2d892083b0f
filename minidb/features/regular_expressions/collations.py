"""A regular expression matches exact characters, so it refuses a collation that ignores case or accents."""

from minidb.features.strings.collations import need_exact_characters

need_exact_characters("regular expressions", "~", "~*", "!~", "!~*", "regexp_replace", "substring")
