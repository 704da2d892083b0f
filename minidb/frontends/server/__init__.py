"""The server: PostgreSQL's protocol on a socket, so that psql and the stock drivers can connect.

listener    accepts connections, and gives each a thread
channel     a socket that sends and receives whole messages
startup     the first exchange, up to the point where there is a session
connection  the loop that answers one client, and the simple protocol
extended    prepared statements and portals
sender      a result as rows on the wire
client      what a running statement asks of the client: notices and COPY
"""

from minidb.frontends.server.listener import Server

__all__ = ["Server"]
