"""Tools: the programs around the database, such as the REPL, the Python API, dumps, MySQL's port and the proxy.

A tool drives a `Session` of the kernel. Neither the kernel nor a feature imports a tool.
"""

from minidb.kernel.on_demand import offer

offer("minidb.tools.mysql.translation")  # a view made on MySQL's port calls its functions, whichever tool reads it
