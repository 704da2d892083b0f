"""Messages to bytes and back. Nothing here touches a socket, so all of it can be tested with byte strings.

framing    Cuts a stream of bytes into messages.
requests   What a client sends.
responses  What the server answers.
writers    Columns as PostgreSQL's text and binary values (idea 4), and parameters read back from those.
rows       Those values laid out as DataRow messages.
"""
