import re
import socket
from pathlib import Path

PAGE = Path(__file__).parents[3] / "docs" / "mysql.md"


def documented_packets():
    """Each as its direction and its bytes, with None for one that may be anything."""
    text = "".join(re.findall(r"(?s)```exchange\n(.*?)```", PAGE.read_text()))
    for direction, written in re.findall(r"(?ms)^([<>])(.*?)(?=^[<>]|\Z)", text):
        data = []
        for string, byte in re.findall(r'"([^"]*)"|#.*|([0-9a-f.]{2})', written):
            data += string.encode() if not byte else [None if byte == ".." else int(byte, 16)]
        yield direction, data


def test_the_server_says_what_the_page_says(server):
    packets = list(documented_packets())
    assert len(packets) > 20
    with (
        socket.create_connection(("127.0.0.1", server.mysql_port), timeout=30) as client,
        client.makefile("rb") as answers,
    ):
        for direction, data in packets:
            if direction == ">":
                client.sendall(bytes(data))
            else:
                header = answers.read(4)
                answer = header + answers.read(int.from_bytes(header[:3], "little"))
                assert [byte if wanted is not None else None for byte, wanted in zip(answer, data, strict=True)] == data
