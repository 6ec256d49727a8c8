"""What one trial computes: pure functions of arrays, on numpy and torch alone.

torch is imported at a model's first fit, so a process that only plans trials never loads it.
"""

METHOD_VERSION = 1
"""Raised whenever a change would alter a trial's result, a changed default included."""
