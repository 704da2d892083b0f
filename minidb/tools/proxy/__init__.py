"""The proxy: one port in front of a primary and its replicas, which sends each read to a replica if it safely can.

A client's real session is on the primary. A replica only lends a hand with one read at a time, so whatever goes wrong
there, the primary can take over.

server      the port, the login, and requests to cancel
relay       the loop that serves one client
requests    which messages make up a read
ledger      what the session on the primary holds, as far as its messages show
outline     a long text without its literals, so that its calls can be found
positions   how far a server is in the write-ahead log, so that a client reads its own writes
replicas    finding a replica that is up, and making its session like the primary's
link        a connection to a server
pieces      messages as they pass through, without gathering the long ones
"""

from minidb.tools.proxy.link import Address
from minidb.tools.proxy.server import Proxy

__all__ = ["Address", "Proxy"]
