"""An external merge sort, which takes the place of Sort when the input is larger than the setting `work_mem`.

operator.py    the settings, and the operator, which turns batches into records and back
sorting.py     making runs and merging them (students write this)
disk.py        records, and files of pages, which count what the sort does
"""
