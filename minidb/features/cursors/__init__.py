"""Cursors: DECLARE, FETCH, MOVE and CLOSE."""
