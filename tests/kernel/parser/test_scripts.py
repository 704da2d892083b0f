import pytest
from hypothesis import given
from hypothesis import strategies as st

from minidb.kernel.parser.lexer import tokenize
from minidb.kernel.parser.scripts import skip_blank, statement_end


@pytest.mark.parametrize(
    "statement",
    [";", "a ';' \";\" (;);", r"E'\';';", r"name'\';", "$a$;$$;$a$;", "a$b$;", "-- ;\n/* /* ; */ ; */;", "));", "$1;"],
)
def test_a_statement_ends_at_its_own_semicolon(statement):
    assert statement_end(f"x; {statement} y;", 2) == 3 + len(statement)


@pytest.mark.parametrize("text", ["", "a", "';", "'a'';", '";', "(;", "$$;", "/* /* */;", "-- ;", "E'a'\n'\\';"])
def test_an_unfinished_statement_has_no_end(text):
    assert statement_end(text) is None


@pytest.mark.parametrize(("blank", "rest"), [("", "a"), (" -- a\n/* b */\t", "c"), (" ", "/* open"), ("--", "")])
def test_skip_blank(blank, rest):
    assert skip_blank(f"x{blank}{rest}", 1) == 1 + len(blank)


@given(st.lists(st.sampled_from([";", "a", "';'", r"E'\';'", '";"', "$x$;$x$", "--;\n", "/*;*/", "+", "1", "\n"])))
def test_the_lexer_finds_the_same_semicolon(parts):
    text = " ".join(parts)
    assert statement_end(text) == next((token.value.span.end for token in tokenize(text) if token.type == ";"), None)
