"""Strict two-phase locking, as another way to be serializable. `SET enable_two_phase_locking = on` turns it on.

manager.py      The lock manager, on plain Python values. This file is yours to write.
statements.py   Decides which locks a statement needs. This file is complete.
waiting.py      Makes a transaction wait for the lock manager, and releases its locks at its end. So is this one.
"""
