"""Compaction: after a VACUUM, the pages and indexes that are mostly waste are copied into smaller ones.

The kernel's VACUUM frees a page only when it is empty, so one surviving row keeps a whole page. With this feature, a
vacuumed table takes less than three times the size of its data. It uses `AFTER_VACUUM`, and a subclass of `Page`.
"""
