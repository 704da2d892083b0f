"""PL/pgSQL."""

ON_DEMAND = True
