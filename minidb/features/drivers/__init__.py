"""What PostgreSQL's drivers, connection pools and pg_dump send out of habit: a few commands and settings."""
