"""The real psql must print for minidb what it prints for PostgreSQL."""

import subprocess

import pytest

COMMANDS = r"""
\l league
\dn
\dn+ shop
\d
\dt
\dt shop.*
\dt t?am
\dt missing
\di
\di *.player*
\dv
\dv+
\ds
\ds shop.*
\d team
\d player
\d+ team
\d+ player
\d+ every_type
\d nothing
\d shop."Odd ""Name"
\d scorer
\d player_pkey
\d+ player_goals_name_idx
\d player_wage
\d team_id_seq
\d player_id_seq
\d shop.*
\d missing
\d+ fan
\d chant
\d fan_lower_name
\d fan_count
\d rich_fan
\dm
\df
\df+ twice
\sf twice
\da
\dT
\dT+ mood
\dD shop.*
\dx missing
GRANT SELECT (name), INSERT ON fan TO PUBLIC;
\dp fan*
CREATE TEMPORARY TABLE draft (a integer);
SELECT relpersistence, pg_table_is_visible(oid), oid::regclass FROM pg_class WHERE relname = 'draft';
DISCARD ALL;
SET search_path = shop;
\d
\d "Odd ""Name"
\d public.team
"""


@pytest.fixture
def psql(psql_program):
    def run(address, script):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8", "timeout": 50}
        return subprocess.run([psql_program, "-X", "-a", address], input=script, check=True, **options).stdout

    return run


def test_commands_print_what_they_print_for_postgres(psql, ours, theirs):
    expected = psql(theirs, COMMANDS)
    assert "ERROR" not in expected
    assert psql(ours, COMMANDS).splitlines() == expected.splitlines()


def test_what_differs_from_postgres(psql, ours):
    printed = psql(
        ours, "\\pset format csv\n\\dt+ team\n\\di+ player_wage\n\\l+ league\n\\d+ scorer\n\\sv rich_fan\n\\du"
    )
    assert "public,team,table,postgres,permanent,heap,0 bytes,Who plays together" in printed
    assert "public,player_wage,index,postgres,player,permanent,btree,0 bytes,No two earn the same" in printed
    assert "league,postgres,UTF8,C,C,,libc,,0 bytes,pg_default," in printed
    assert 'postgres,"Superuser, Create role, Create DB",{}' in printed
    assert "WITH CASCADED CHECK OPTION" in printed
    assert "ERROR" not in printed
