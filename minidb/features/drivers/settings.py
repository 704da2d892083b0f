"""Settings that drivers, pg_dump and textbooks send, and that have no effect or only one value in minidb."""

from minidb.kernel.settings import READ_ONLY, REPORTED, SWITCH, add_setting, one_value

for name in "enable_mergejoin", "enable_indexonlyscan", "jit", "default_with_oids":
    add_setting(name, *one_value("off", "false"))

add_setting("extra_float_digits", *one_value("1", "2", "3"))  # any positive number asks for the shortest exact digits
add_setting("bytea_output", *one_value("hex"))
add_setting("datestyle", *one_value("ISO, MDY", "iso", "mdy", "iso,us"))
add_setting("intervalstyle", *one_value("postgres"))
add_setting("integer_datetimes", "on", READ_ONLY, "Times are whole microseconds.")
REPORTED += ["datestyle", "integer_datetimes", "intervalstyle"]

# pg_dump sets these.
add_setting("check_function_bodies", True, SWITCH, "No effect: there is no CREATE FUNCTION.")
add_setting("row_security", True, SWITCH, "No effect: there are no policies.")
add_setting("default_table_access_method", *one_value("heap"))
add_setting("default_tablespace", *one_value("", '""'))
add_setting("transaction_timeout", *one_value("0"))
add_setting("xmloption", *one_value("content"))
