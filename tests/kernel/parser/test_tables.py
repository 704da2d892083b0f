import re
import subprocess
import sys
from importlib import import_module
from inspect import getsource

import pytest
import sly.yacc

from minidb.features import FEATURES
from minidb.kernel.errors import SqlError
from minidb.kernel.parser import grammar as kernel_grammar
from minidb.kernel.parser import lalr, tables
from minidb.kernel.parser.grammar import GRAMMAR
from minidb.kernel.parser.lalr import build_tables
from minidb.kernel.parser.rules import Grammar, Origin, passing
from minidb.kernel.parser.tables import cached_tables, file_name
from tests.test_layout import source_of


def grammar(*productions, precedence=(), optional=(), file="toy.py"):
    """Each production is a rule of its own, and they are named rule1, rule2 and so on."""
    rules = {passing(text): Origin(f"rule{number}", file) for number, text in enumerate(productions, 1)}
    return Grammar("toy", rules, list(precedence), {"END"}, {"WORD", "NUMBER"}, set(optional))


SUMS = grammar("sum: sum '+' sum", "sum: NUMBER", precedence=["left +"])


@pytest.fixture
def builds(monkeypatch, tmp_path):
    """The grammars whose tables get built. They are cached in `tmp_path`."""
    built = []
    monkeypatch.setattr(tables, "build_tables", lambda grammar: built.append(grammar) or build_tables(grammar))
    monkeypatch.setattr(tables, "cache_folders", lambda: [tmp_path])
    return built


def refusal(faulty):
    with pytest.raises(SqlError) as raised:
        build_tables(faulty)
    assert "bug" not in raised.value.render()
    return raised.value.message


def test_the_grammar_has_no_conflicts_and_the_lexer_makes_all_its_words():
    tokens = {token for row, _ in cached_tables(GRAMMAR).actions.values() for token in row}
    assert {token for token in tokens if token.isupper()} == GRAMMAR.keywords | GRAMMAR.other_tokens


def test_a_conflict_names_both_rules_and_their_files():
    faulty = grammar("sum: (sum '+' sum | NUMBER)", "sum: sum '!'", precedence=["left +"])
    assert refusal(faulty).splitlines() == [
        "the grammar has conflicts:",
        "1. When the next token is !, the parser has two moves:",
        "    reduce  sum: sum + sum .",
        "            from `rule1` in toy.py",
        "    shift   sum: sum . !",
        "            from `rule2` in toy.py",
    ]


@pytest.mark.parametrize(
    ("productions", "message"),
    [
        (["sum: (sum '+' sum | NUMBER)"], "shift   sum: sum . + sum"),
        (["top: (one | other)", "one: WORD", "other: WORD"], "reduce  other: WORD ."),
        (
            ["top: (WORD | itme,...)", "item: NUMBER"],
            "No rule makes `itme`, which `rule1` in toy.py uses. Did you mean",
        ),
        (["top: WORD", "tpo: NUMBER"], "No rule uses `tpo`, which `rule2` in toy.py makes."),
        (["top: WORD BEGIN"], "BEGIN is not a keyword, but `rule1` in toy.py uses it."),
    ],
)
def test_a_faulty_grammar_is_refused(productions, message):
    assert message in refusal(grammar(*productions))


def test_a_production_is_left_out_while_no_rule_makes_one_of_its_symbols():
    def lengths(*productions):
        built = build_tables(grammar(*productions, optional=["clause"]))
        return [length for name, length, _, _ in built.productions if name == "top"]

    assert lengths("top: WORD [clause]") == [1]
    assert lengths("top: WORD [clause]", "clause: NUMBER") == [2, 1]


def with_needs(feature):
    needs = getattr(import_module(f"minidb.features.{feature}"), "NEEDS", ())
    return {feature}.union(*map(with_needs, needs))


def test_each_feature_declares_the_symbols_that_it_shares_with_those_it_does_not_need():
    """If the symbols are in order for each feature by itself, they are in order for any set of features."""
    productions = lalr.plain_productions(GRAMMAR)
    for feature in FEATURES:
        folders = ("minidb/kernel/", *(f"minidb/features/{name}{end}" for name in with_needs(feature) for end in "/."))
        rules = {
            number for number, (_, origin) in enumerate(GRAMMAR.ordered_rules()) if origin.file.startswith(folders)
        }
        own = [each for each in productions if each.rule in rules]
        made = {each.name for each in own}
        used = {symbol.rstrip(",.") for each in own for symbol in each.symbols if symbol.islower()}
        code = "".join([getsource(kernel_grammar), *map(source_of, with_needs(feature))])
        source = " ".join(re.findall(r"(?ms)^may_be_absent\(.*?\)", code))
        assert (made ^ used) - {"script", *re.findall(r"\w+", source)} == set(), feature


def test_the_shortcuts_give_the_tables_of_plain_sly(monkeypatch):
    lists = grammar(
        "list: item,... tail [END]",
        "item: (left '=' right | right | '(' list ')')",
        "left: ('*' right | WORD mark)",
        "right: left",
        "mark: ['!']",
        "tail: [';' left...]",
    )

    quick = build_tables(lists)
    monkeypatch.setattr(lalr, "QuickTable", sly.yacc.LRTable)
    monkeypatch.setattr(lalr, "_conflicts", lambda *_: [])
    assert build_tables(lists) == quick


def test_tables_are_built_once_and_again_when_a_rule_changes(tmp_path, builds):
    edited = SUMS._replace(precedence=["right +"])
    first, second, third = map(cached_tables, (SUMS, SUMS, edited))
    assert builds == [SUMS, edited]
    assert first == second != third
    assert [path.name for path in tmp_path.iterdir()] == [file_name(SUMS)]


def test_the_cached_tables_do_not_depend_on_which_feature_is_imported_first():
    program = """if True:
        import importlib, importlib.util, sys
        from minidb.features import FEATURES, load_features
        from minidb.kernel.parser import grammar, lalr, tables
        for name in FEATURES[:: int(sys.argv[1])]:
            is_folder = importlib.util.find_spec(f"minidb.features.{name}").submodule_search_locations
            if is_folder and importlib.util.find_spec(f"minidb.features.{name}.grammar"):
                importlib.import_module(f"minidb.features.{name}.grammar")
        load_features()
        print(tables.file_name(grammar.GRAMMAR), tables.file_contents(grammar.GRAMMAR, lalr.Tables({}, {}, {}, [])))
    """
    forward, backward = (subprocess.check_output([sys.executable, "-c", program, step]) for step in ("1", "-1"))
    assert forward == backward


def test_two_sets_of_features_do_not_evict_each_other(builds):
    more = SUMS._replace(rules=SUMS.rules | grammar("sum: WORD", file="feature.py").rules)
    for each in SUMS, more, SUMS, more:
        cached_tables(each)
    assert builds == [SUMS, more]


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"sum", b"sun")]
)
def test_a_damaged_file_is_replaced(tmp_path, builds, damage):
    good = cached_tables(SUMS)
    path = tmp_path / file_name(SUMS)
    path.write_bytes(damage(path.read_bytes()))
    assert cached_tables(SUMS) == cached_tables(SUMS) == good
    assert len(builds) == 2


def test_a_file_that_others_can_write_is_not_loaded(tmp_path, builds):
    cached_tables(SUMS)
    (tmp_path / file_name(SUMS)).chmod(0o666)
    assert cached_tables(SUMS) == cached_tables(SUMS)
    assert len(builds) == 2


def test_an_unwritable_folder_is_passed_over(tmp_path, builds, monkeypatch):
    (tmp_path / "file").touch()
    folders = [tmp_path / "file" / "cache"]
    monkeypatch.setattr(tables, "cache_folders", lambda: folders)
    first = cached_tables(SUMS)
    folders.append(tmp_path / "spare")
    assert cached_tables(SUMS) == cached_tables(SUMS) == first
    assert len(builds) == 2
