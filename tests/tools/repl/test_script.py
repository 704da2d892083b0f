import pytest

from minidb.tools.repl.script import Script, is_complete


def pieces(text):
    """What a shell would run, and the data that each COPY would take."""
    script = Script(text)
    for start, end in script:
        yield text[start:end]
        if "stdin" in text[start:end]:
            yield script.take_data()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" -- nothing\n/* at ; all */", []),
        ("a; \\echo b; c\nd", ["a;", "\\echo b; c", "d"]),
        ("a '\n\\q\n;';b", ["a '\n\\q\n;';", "b"]),
        ("a 'open;\nb;", ["a 'open;\nb;"]),
        ("stdin;\nit's\n\\N\n\\.\nb;", ["stdin;", "it's\n\\N\n", "b;"]),
        ("stdin; -- note\n-- data\n/*\n\\.\nb;", ["stdin;", "-- data\n/*\n", "b;"]),
        ("stdin; a;\n1\n\\.\nb;", ["stdin;", "1\n", "a;", "b;"]),
        ("stdin; stdin;\n1\n\\.\n2\n\\.\nb;", ["stdin;", "1\n", "stdin;", "2\n", "b;"]),
        ("stdin;\n\\.\nstdin;\n\n\\.", ["stdin;", "", "stdin;", "\n"]),
        ("\\copy stdin\n1\r\n\\.\r\nb", ["\\copy stdin", "1\r\n", "b"]),
        ("stdin;\n1\n\\.x\n2", ["stdin;", "1\n\\.x\n2"]),
        ("stdin", ["stdin", ""]),
    ],
)
def test_pieces(text, expected):
    assert list(pieces(text)) == expected


def test_a_long_script_is_never_copied():
    class Uncopyable(str):
        def __getitem__(self, index):
            part = super().__getitem__(index)
            assert len(part) < 20
            return part

    assert len(list(pieces(Uncopyable("SELECT 1;\n\\echo\nstdin;\n1\n\\.\n" * 1000)))) == 4000


@pytest.mark.parametrize(
    "text", ["", "-- note", "a;", "a; -- note", "a; \\dt", "\\echo it's", "a\n\\q", "stdin;\nit's\n\\.\na;", "a);"]
)
def test_complete(text):
    assert is_complete(text)


@pytest.mark.parametrize("text", ["a", "a; b", "a ';", "a (1;", "a -- ;", "/* ;", "a $$\n\\q", "\\dt\na", "stdin;\n1"])
def test_incomplete(text):
    assert not is_complete(text)
