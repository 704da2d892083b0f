"""MySQL's collations, such as `utf8mb4_general_ci`.

Most of them are an ICU locale under another name. Those that end in `_ci` ignore case, so they decide which strings are
equal as well as their order. Those that end in `_mariadb` follow MariaDB's own rules, and MySQL's port uses them.

This feature uses the kernel's `ADDED_COLLATIONS` and `OTHER_COLLATORS`.
"""

NEEDS = ("encodings",)
IN_WORKERS = ("collators", "names")
