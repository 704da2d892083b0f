"""Messages to bytes and back. Nothing here touches a socket, so all of it can be tested with byte strings.

framing     cuts a stream of bytes into messages
requests    what a client sends
responses   what the server answers
writers     columns as PostgreSQL's text and binary values (idea 4)
numerics    the one binary form that is not just the packed value
rows        those values laid out as DataRow messages
parameters  a client's text and binary values, read back
tracing     messages as a person would read them
copy_*      COPY's formats
local       columns as Python objects, and Python objects as parameters
"""
