from hypothesis import given
from hypothesis import strategies as st

from minidb.kernel.protocol.framing import message
from minidb.tools.proxy.link import ANSWER_LIMITS
from minidb.tools.proxy.pieces import LONG, Cutter

FRAMES = st.builds(message, st.sampled_from([b"D", b"C"]), st.sampled_from([0, 3, LONG - 5, 3 * LONG]).map(bytes))


@given(st.lists(FRAMES, max_size=8), st.integers(LONG // 50, 2 * LONG))
def test_pieces_keep_every_byte_and_know_where_messages_end(frames, step):
    stream = b"".join(frames)
    ends = [sum(len(frame) for frame in frames[:count]) for count in range(len(frames) + 1)]
    cutter, passed, kinds = Cutter(ANSWER_LIMITS, b"D"), b"", []
    for start in range(0, len(stream), step):
        cutter.feed(stream[start : start + step])
        for piece in iter(cutter.next_piece, None):
            passed += piece.data
            kinds.append(piece.kind)
            assert len(passed) + piece.missing in ends
        assert min(start + step, len(stream)) - len(passed) < LONG
    assert passed == stream
    assert kinds.count(b"C") == sum(frame[:1] == b"C" for frame in frames)
