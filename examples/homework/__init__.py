"""SQL homework that marks itself. docs/homework.md is its manual.

assignment.py reads the instructor's file and the students' files. sandbox.py runs one answer under limits, and
marking.py compares what it gave with what the reference answer gave.
"""
