from tests.kernel.server.conftest import client, connect, server, server_options, wire  # noqa: F401 - fixtures
