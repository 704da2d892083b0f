"""Visibility has a form for one version and a form for arrays, and they must agree."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from minidb.kernel.transactions.snapshots import ALWAYS, NEVER, Snapshot, combined_id

COMMANDS = st.builds(combined_id, st.integers(1, 8), st.integers(1, 3)) | st.sampled_from([ALWAYS, NEVER])


@st.composite
def snapshots(draw):
    next_id = draw(st.integers(1, 8))
    in_progress = sorted(draw(st.sets(st.integers(1, 8))) & set(range(next_id)))
    own_id = draw(st.none() | st.sampled_from([*in_progress, next_id, next_id + 1]))
    own = combined_id(own_id, draw(st.integers(1, 3))) if own_id else ALWAYS
    return Snapshot(next_id, tuple(in_progress), 0, own)


@given(snapshots(), st.lists(st.tuples(COMMANDS, COMMANDS), min_size=1))
def test_the_two_forms_of_visibility_agree(snapshot, versions):
    xmin, xmax = np.array(versions).T
    assert snapshot.sees(xmin, xmax).tolist() == [snapshot.sees_one(*version) for version in versions]
