r"""The functions of regular expressions that give several texts: the groups of a match, or the pieces between matches.

    regexp_match('a=1', '(\w)=(\d)')        {a,1}
    regexp_split_to_array('a, b', ',\s*')   {a,b}

The feature uses the registry of functions and `CALL_HOOKS`.
"""

ON_DEMAND = True

NEEDS = ("arrays", "regular_expressions", "scalar_functions", "strings")
IN_WORKERS = ("functions",)
