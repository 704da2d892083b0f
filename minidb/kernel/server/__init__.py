"""The server: PostgreSQL's protocol on a socket, so that psql and the stock drivers can connect.

These know no protocol:

server      puts the parts together, and decides who may listen where
access      without a password, lets in only the user who started the server
listener    accepts connections, gives each a thread, and watches over them
peer        one client's socket, on which every wait can be cut short
turns       keeps many short statements from getting in each other's way
trace       prints the messages, for `--trace`

These speak PostgreSQL's:

postgres    a connection from its first byte to its last
channel     sends and receives whole messages
startup     the first exchange, in which the client says who it is
scram       the check of its password
connection  the loop that answers one client, and the simple protocol
extended    prepared statements and portals
sender      a result as rows on the wire
client      what a running statement asks of the client: notices and COPY
"""
