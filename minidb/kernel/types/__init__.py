"""Values: how they lie in memory, and what each SQL type knows about its own.

Read the first two files first. The others can wait until a chapter needs them.

base                `Column`, the values of one type in a NumPy array, and `SqlType`, what the engine knows of a type.
batch               Some columns side by side.
boolean, integers, floats, text, identifiers
                    The kernel's types. `names` finds one by its name.
keys                Normalized keys, which let one sort and one hash table serve every type (idea 2).
collation, collated, ascii_weights
                    The order of text in a language (ideas 2 and 3).
wire, encodings     How values are sent to a client (idea 4).
steps               NumPy's slowest calls, in a form that can be cancelled.
"""
