"""The server: PostgreSQL's protocol on a socket, so that psql and the stock drivers can connect.

A query passes through these files:

connection     The loop that answers one client's messages. Read it first.
channel        Sends and receives whole messages, and turns a result into DataRow messages.
client_socket  One client's socket, on which every wait can be cut short.

These set a connection up:

listener       Accepts connections, gives each a thread, and watches over them.
startup        The first exchange, in which the client says who it is.
access         The check that the client may connect.

This server is for one user on one machine. minidb/tools/server adds what many clients on a network need.
"""
