"""The server: PostgreSQL's protocol on a socket, so that psql and the stock drivers can connect.

A query passes through these files:

connection     The loop that answers one client, and the simple protocol. Read it first.
extended       The extended protocol: prepared statements and portals.
channel        Sends and receives whole messages, and turns a result into DataRow messages.
client_socket  One client's socket, on which every wait can be cut short.
admission      Keeps many short statements from getting in each other's way.

These set a connection up:

server         Puts the parts together, and takes a connection from its first byte to its last.
listener       Accepts connections, gives each a thread, and watches over them.
startup        The first exchange, in which the client says who it is.
access, scram  The check of the client's operating-system user, or of its password.
"""
