"""MySQL's collations, such as `utf8mb4_general_ci`.

Most of them are an ICU locale under another name. Those that end in `_ci` ignore case, so they decide which strings are
equal as well as their order. `general_ci` has weights of its own, and needs no ICU.

This feature uses the kernel's `ADDED_COLLATIONS` and `OTHER_COLLATORS`.
"""

NEEDS = ("encodings",)
IN_WORKERS = ("general_collator", "names")
