"""Cursors: DECLARE, FETCH, MOVE and CLOSE."""

ON_DEMAND = True
