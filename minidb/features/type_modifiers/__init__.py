"""Type modifiers: the numbers in parentheses after a type's name, as in `numeric(8, 2)` and `varchar(20)`.

The kernel's types have none. This feature is only the grammar that reads them into `ast.TypeName`. Each type then
decides what its own modifiers mean. Other features use the symbol `length`, for one number in parentheses.
"""
