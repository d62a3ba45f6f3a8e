"""Turns a call of a kernel into IR text, and into a binding that recognizes later calls which would give that text.

Every value that goes into the text is reached through a `Place`, and is either guarded there or passed at run time.
"""
