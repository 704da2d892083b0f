"""Mathematical functions and operators beyond `+ - * / %`: roots, powers, logarithms, angles, bits and `random`.

Each is an overload in the kernel's registry of functions, which is the only extension point that this feature uses.
"""

NEEDS = ("numeric", "scalar_functions")
IN_WORKERS = ("buckets", "floats", "integers", "numerics")
