"""Autovacuum: it runs VACUUM on a table that has gathered many dead versions, without being asked.

Every UPDATE leaves a dead version behind. Without this feature, a busy table grows and its lookups get slower, until
somebody runs VACUUM. This feature uses `AT_START`.
"""
