"""A short way to write a SQL function: as a Python function of single values, whose annotations give the SQL types.

    @scalar_function
    def reverse(text: str) -> str:
        return text[::-1]

The kernel's functions take whole columns. This feature wraps such a function in a loop over the rows, and registers the
result with the kernel. It is slower than array code, and most of the other features use it for their rarer functions.

The feature also has the calls that only look like those of a function, such as `int4(x)`. They use `add_binder`.
"""
