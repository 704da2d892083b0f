"""MySQL's protocol and spellings, in front of the same engine.

Bytes to messages and back, with no sockets:

packets       where one message ends and the next begins
requests      what a client sends, parameters included
responses     what the server answers
writers       a column in text or binary form, and its description (idea 4)
rows          a batch of such columns as packets
errors        MySQL's numbers for our errors
charsets      the character sets of a connection

Text to results, with no sockets either:

dialect/      MySQL's tokens, and the rules that it adds to the grammar
session       runs statements
transactions  the ones that MySQL's clients expect
prepared      statements that a client keeps
variables     @@name and @name
listings      SHOW and DESCRIBE
describing    the text of a column, and of SHOW CREATE TABLE
labels        the names of result columns, as they were spelled
storing       what INSERT and UPDATE store
duplicates    INSERT IGNORE, ON DUPLICATE KEY UPDATE and REPLACE
converting    how a string becomes a number or a date on its way into a column
schema        runs CREATE, ALTER and DROP
column_types  how each of MySQL's types is stored
references    foreign keys to tables that do not exist yet
views         views whose tables have been dropped

On the server's listener:

protocol      a connection from its first byte to its last, and the login
channel       sends and receives whole messages
connection    the loop that answers one client
"""
