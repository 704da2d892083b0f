import pytest
from hypothesis import given
from hypothesis import strategies as st

from minidb.tools.mysql.errors import MysqlError, Number
from minidb.tools.mysql.packets import FULL, Decoder, Reader, counted, packets


def messages(pieces, limit=2**28):
    decoder, found = Decoder(limit), []
    for piece in pieces:
        decoder.feed(piece)
        while message := decoder.next_message(0):
            found.append(message)
    return found


@given(st.lists(st.binary(max_size=300), max_size=4))
def test_messages_are_the_same_one_byte_at_a_time(payloads):
    data = b"".join(packet for payload in payloads for packet in packets(payload, 0))
    assert messages(bytes([byte]) for byte in data) == messages([data]) == [(payload, 1) for payload in payloads]


@pytest.mark.parametrize(
    ("size", "lengths"), [(FULL - 1, [FULL - 1]), (FULL, [FULL, 0]), (2 * FULL + 5, [FULL, FULL, 5])]
)
def test_a_long_message_goes_on_in_the_next_packet(size, lengths):
    payload = (bytes(range(251)) * (size // 251 + 1))[:size]
    sent = list(packets(payload, 0))
    assert [(int.from_bytes(packet[:3], "little"), packet[3]) for packet in sent] == [
        *zip(lengths, range(3), strict=False)
    ]
    pieces = [piece for packet in sent for piece in (packet[:1], packet[1:3], packet[3:-1], packet[-1:])]
    assert messages(pieces) == [(payload, len(lengths))]


@pytest.mark.parametrize(
    ("pieces", "number"),
    [
        ([b"\1\0\0\1"], Number.PACKETS_OUT_OF_ORDER),
        ([b"\xff\xff\xff\0", bytes(FULL), b"\x0b\0\0\1"], Number.PACKET_TOO_LARGE),
    ],
)
def test_a_bad_header_is_refused_before_its_payload_comes(pieces, number):
    with pytest.raises(MysqlError) as caught:
        messages(pieces, limit=FULL + 10)
    assert caught.value.number is number


@pytest.mark.parametrize(
    ("size", "prefix"), [(250, "fa"), (251, "fcfb00"), (2**16, "fd000001"), (2**24, "fe0000000100000000")]
)
def test_lengths(size, prefix):
    data = counted(bytes(size))
    assert data[:-size].hex() == prefix
    assert Reader(data).counted() == bytes(size)
