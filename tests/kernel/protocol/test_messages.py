"""Messages to bytes and back. The bytes are spelled out here, so that they do not come from the code under test."""

import struct
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.protocol import requests, responses
from minidb.kernel.protocol.framing import LIMITS, STARTUP, Decoder, FatalError, Format
from minidb.kernel.types.encodings import UTF8

SAMPLES = [
    (b"Q", "SELECT 'é'\0".encode(), ("SELECT 'é'",)),
    (b"P", b"s\0SELECT $1\0\0\1\0\0\0\x17", ("s", "SELECT $1", (23,))),
    (
        b"B",
        b"p\0s\0\0\1\0\1\0\3\0\0\0\2\0\7\xff\xff\xff\xff\0\0\0\0\0\2\0\0\0\1",
        ("p", "s", (Format.BINARY,), [b"\0\7", None, b""], (Format.TEXT, Format.BINARY)),
    ),
    (b"D", b"Ss\0", (False, "s")),
    (b"E", b"p\0\0\0\0\2", ("p", 2)),
    (b"C", b"P\0", (True, "")),
    *((kind, b"", ()) for kind in (b"H", b"S", b"X", b"c")),
    (b"d", b"1\t\0\n", (b"1\t\0\n",)),
    (b"f", b"no\0", ("no",)),
]


def decode(kind, body):
    return requests.decoders(UTF8)[kind](body)


def framed(kind, body):
    return kind + struct.pack(">i", len(body) + 4) + body


@pytest.mark.parametrize(("kind", "body", "expected"), SAMPLES)
def test_a_message_appears_with_its_last_byte(kind, body, expected):
    decoder = Decoder()
    for byte in framed(kind, body):
        assert decoder.next_frame() is None
        decoder.feed(bytes([byte]))
    assert decode(*decoder.next_frame()) == expected


def test_the_first_message_has_no_kind():
    decoder = Decoder()
    decoder.expect_startup()
    for byte in framed(b"", b"\0\3\0\0\0"):
        assert decoder.next_frame() is None
        decoder.feed(bytes([byte]))
    assert decoder.next_frame() == (STARTUP, b"\0\3\0\0\0")


def test_many_messages_in_one_piece():
    decoder = Decoder()
    decoder.feed(b"".join(framed(kind, body) for kind, body, _ in SAMPLES))
    for _, _, expected in SAMPLES:
        assert decode(*decoder.next_frame()) == expected
    assert decoder.next_frame() is None


def test_a_claimed_length_allocates_nothing():
    decoder = Decoder()
    tracemalloc.start()
    decoder.feed(b"Q" + struct.pack(">i", 2**28) + b"SELECT")
    frame = decoder.next_frame()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert frame is None
    assert peak < 1_000_000


@pytest.mark.parametrize("data", [b"?", b"\0", b"Q\0\0\0\3", b"Q\xff\xff\xff\xff", b"Q\x7f\0\0\0", b"S\0\1\0\0"])
def test_bad_framing_is_fatal(data):
    decoder = Decoder()
    decoder.feed(data)
    with pytest.raises(FatalError):
        decoder.next_frame()


@pytest.mark.parametrize(
    ("kind", "body", "state"),
    [
        (b"Q", b"no end", "08P01"),
        (b"Q", b"SELECT 1\0extra", "08P01"),
        (b"Q", b"\xff\0", "22021"),
        (b"D", b"X\0", "08P01"),
        (b"B", b"\0\0\0\0\0\1\xff\xff\xff\xfe\0\0", "08P01"),
        (b"B", b"\0\0\0\0\0\0\0\1\0\2", "22023"),
        (b"F", b"", "0A000"),
    ],
)
def test_a_bad_body_is_an_ordinary_error(kind, body, state):
    with pytest.raises(SqlError) as caught:
        decode(kind, body)
    assert (type(caught.value), caught.value.state) == (SqlError, state)


@given(st.sampled_from(sorted(LIMITS)), st.binary(max_size=30))
def test_any_body_decodes_or_is_refused(kind, body):
    try:
        assert isinstance(decode(kind, body), tuple)
    except SqlError as error:
        assert error.state in ("08P01", "0A000", "22021", "22023")


def test_an_error_has_its_fields_and_counts_its_position_from_one():
    error = SqlError(SqlState.SYNTAX_ERROR, "bad \0", Span(7, 9), hint="Try again.")
    body = b"SERROR\0VERROR\0C42601\0Mbad \\0\0HTry again.\0P8\0\0"
    assert responses.error_response(error) == framed(b"E", body)
