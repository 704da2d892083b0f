"""Index union: an OR is answered by searching an index for each of its alternatives.

No one key range holds the rows of `id = 7 OR v = 9`. But each alternative has a range, in an index of its own, and the
kernel's index scan reads the union of the tuple ids in its ranges. PostgreSQL calls this a BitmapOr, because it
collects the ids in a bitmap. The ranges may also be in one index, as for `(a, b) > (1, 5)`, which means
`a > 1 OR (a = 1 AND b > 5)`.

The feature only finds the ranges. It uses `PATH_FINDERS` and `add_setting`.
"""

NEEDS = ("condition_rewrites",)
