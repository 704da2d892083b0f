import pytest
import sly.yacc

from minidb.kernel.parser import tables
from minidb.kernel.parser.keywords import KEYWORDS
from minidb.kernel.parser.lalr import GrammarError
from minidb.kernel.parser.lexer import VALUE_TOKENS
from minidb.kernel.parser.parser import POSTGRESQL
from minidb.kernel.parser.tables import Grammar, build_tables, cached_tables

SUMS = Grammar([("sum: sum '+' sum",), ("sum: NUMBER",)], ["left +"])


@pytest.fixture
def builds(monkeypatch):
    """The grammars whose tables get built."""
    built = []
    monkeypatch.setattr(tables, "build_tables", lambda grammar: built.append(grammar) or build_tables(grammar))
    return built


def test_the_grammar_has_no_conflicts_and_the_lexer_makes_all_its_words():
    tokens = {token for row in build_tables(POSTGRESQL.grammar).lr_action.values() for token in row}
    assert {token for token in tokens if token.isupper()} == KEYWORDS | VALUE_TOKENS | {"SUFFIX_WITH", "LITERAL_ROWS"}


@pytest.mark.parametrize(
    ("productions", "precedence", "message"),
    [
        (["sum: (sum '+' sum | NUMBER)"], [], "on \\+, reduce"),
        (["sum: (sum '+' sum | sum '!' | NUMBER)"], ["left +"], "on !, reduce"),
        (["top: (one | other)", "one: WORD", "other: WORD"], [], "reduce by .* or by"),
    ],
)
def test_a_faulty_grammar_is_refused(productions, precedence, message):
    with pytest.raises(GrammarError, match=message):
        build_tables(Grammar([tuple(productions)], precedence))


def test_a_production_is_left_out_while_no_rule_makes_one_of_its_symbols():
    def lengths(*productions):
        return [length for name, length, _, _ in build_tables(Grammar([productions], [])).productions if name == "top"]

    assert lengths("top: WORD [clause]") == [1]
    assert lengths("top: WORD [clause]", "clause: NUMBER") == [2, 1]


def test_the_shortcuts_give_the_tables_of_plain_sly(monkeypatch):
    productions = (
        "list: item,... tail [END]",
        "item: (left '=' right | right | '(' list ')')",
        "left: ('*' right | WORD mark)",
        "right: left",
        "mark: ['!']",
        "tail: [';' left...]",
    )
    quick = build_tables(Grammar([productions], []))
    monkeypatch.setattr(tables, "StrictTable", sly.yacc.LRTable)
    assert build_tables(Grammar([productions], [])) == quick


def test_tables_are_built_once_and_again_when_a_rule_changes(tmp_path, builds):
    edited = SUMS._replace(precedence=["right +"])
    first, second, third = (cached_tables(grammar, [tmp_path]) for grammar in (SUMS, SUMS, edited))
    assert builds == [SUMS, edited]
    assert first == second != third
    assert [path.name for path in tmp_path.iterdir()] == ["grammar.tables"]


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"sum", b"sun")]
)
def test_a_damaged_file_is_replaced(tmp_path, builds, damage):
    good = cached_tables(SUMS, [tmp_path])
    path = tmp_path / "grammar.tables"
    path.write_bytes(damage(path.read_bytes()))
    assert cached_tables(SUMS, [tmp_path]) == cached_tables(SUMS, [tmp_path]) == good
    assert len(builds) == 2


def test_a_file_that_others_can_write_is_not_loaded(tmp_path, builds):
    cached_tables(SUMS, [tmp_path])
    (tmp_path / "grammar.tables").chmod(0o666)
    assert cached_tables(SUMS, [tmp_path]) == cached_tables(SUMS, [tmp_path])
    assert len(builds) == 2


def test_an_unwritable_folder_is_passed_over(tmp_path, builds):
    (tmp_path / "file").touch()
    unwritable, spare = tmp_path / "file" / "cache", tmp_path / "spare"
    assert cached_tables(SUMS, [unwritable]) == cached_tables(SUMS, [unwritable, spare])
    cached_tables(SUMS, [unwritable, spare])
    assert len(builds) == 2
