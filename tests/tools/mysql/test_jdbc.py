"""MariaDB's JDBC driver, and the variables that MySQL's reads when it connects."""

from pathlib import Path

import pytest

VARIABLES = """
    session.auto_increment_increment character_set_client character_set_connection character_set_results
    character_set_server collation_server collation_connection init_connect interactive_timeout license
    lower_case_table_names max_allowed_packet net_buffer_length net_write_timeout performance_schema query_cache_size
    query_cache_type sql_mode system_time_zone time_zone tx_isolation transaction_isolation wait_timeout
"""


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", "?useServerPrepStmts=true"])
def test_mariadbs_driver(server, run_java, options):
    url = f"jdbc:mariadb://127.0.0.1:{server.mysql_port}/minidb{options}"
    printed = run_java(Path(__file__).with_name("MariadbSession.java"), "mariadb-java-client.jar", url)
    assert printed.splitlines() == ["1 1", "2 1", "O'Hare 2020-02-29 2.25", "1062", "minidb 2"]


def test_the_variables_that_drivers_read(run):
    (row,) = run("SELECT " + ", ".join(f"@@{name}" for name in VARIABLES.split()))
    assert None not in row
