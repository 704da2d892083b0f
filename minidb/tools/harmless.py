"""The built-in functions and operators that the router knows to be harmless. It trusts no others.

These are allow-lists. A name that is missing here only costs some speed, since the primary then does the work.
"""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


SPECIAL_FORMS = _names("""
    coalesce current_catalog current_date current_timestamp greatest grouping least localtime localtimestamp nullif user
""")
"""The grammar turns these into calls, although PostgreSQL has no functions of these names."""

READING_FUNCTIONS = SPECIAL_FORMS | _names("""
    array_agg avg bit_and bit_or bit_xor bool_and bool_or corr count covar_pop covar_samp every max min mode
    percentile_cont percentile_disc regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy
    regr_syy stddev stddev_pop stddev_samp string_agg sum var_pop var_samp variance

    cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number

    abs acos acosd acosh asin asind asinh atan atan2 atan2d atand atanh cbrt ceil ceiling cos cosd cosh cot cotd degrees
    div exp factorial floor gcd lcm ln log log10 min_scale mod pi pow power radians random round scale sign sin sind
    sinh sqrt tan tand tanh trim_scale trunc width_bucket

    ascii bit_count bit_length btrim char_length character_length chr concat concat_ws convert convert_from convert_to
    decode encode format get_bit get_byte initcap left length like_escape lower lpad ltrim md5 normalize octet_length
    overlay position quote_ident quote_literal quote_nullable regexp_count regexp_instr regexp_like regexp_match
    regexp_matches regexp_replace regexp_split_to_array regexp_split_to_table regexp_substr repeat replace reverse right
    rpad rtrim set_bit set_byte sha224 sha256 sha384 sha512 similar_to_escape split_part starts_with string_to_array
    string_to_table strpos substr substring to_char to_hex to_number translate upper

    age clock_timestamp date_bin date_part date_trunc extract isfinite justify_days justify_hours justify_interval
    make_date make_interval make_time make_timestamp make_timestamptz now overlaps statement_timestamp timeofday
    timezone to_date to_timestamp transaction_timestamp

    array_append array_cat array_dims array_fill array_length array_lower array_ndims array_position array_positions
    array_prepend array_remove array_replace array_to_string array_upper cardinality generate_series generate_subscripts
    trim_array unnest daterange int4range int8range isempty numrange tsrange tstzrange

    array_to_json json_agg json_array_elements json_array_elements_text json_array_length json_build_array
    json_build_object json_each json_each_text json_extract_path json_extract_path_text json_object_agg json_object_keys
    json_typeof jsonb_agg jsonb_array_elements jsonb_array_elements_text jsonb_array_length jsonb_build_array
    jsonb_build_object jsonb_each jsonb_each_text jsonb_extract_path jsonb_extract_path_text jsonb_object_agg
    jsonb_object_keys jsonb_path_exists jsonb_path_query jsonb_pretty jsonb_set jsonb_strip_nulls jsonb_typeof
    row_to_json to_json to_jsonb

    phraseto_tsquery plainto_tsquery setweight to_tsquery to_tsvector ts_headline ts_rank websearch_to_tsquery

    bool date float4 float8 int2 int4 int8 text gen_random_uuid num_nonnulls num_nulls pg_sleep pg_typeof

    col_description current_database current_schema current_schemas current_setting current_user format_type
    has_column_privilege has_database_privilege has_schema_privilege has_table_privilege inet_server_addr
    inet_server_port obj_description pg_client_encoding pg_collation_is_visible pg_column_size
    pg_database_size pg_encoding_to_char pg_function_is_visible pg_get_constraintdef pg_get_expr
    pg_get_function_arguments pg_get_function_result pg_get_indexdef pg_get_serial_sequence
    pg_get_statisticsobjdef_columns pg_get_triggerdef pg_get_userbyid pg_get_viewdef pg_has_role pg_indexes_size
    pg_is_in_recovery pg_last_wal_replay_lsn pg_partition_ancestors pg_relation_is_publishable pg_relation_size
    pg_size_pretty pg_table_is_visible pg_table_size pg_total_relation_size pg_type_is_visible session_user
    shobj_description to_regclass to_regtype version
""")  # fmt: skip
"""These change nothing, so a replica may run them."""

PRIMARY_FUNCTIONS = _names("""
    currval lastval nextval setval pg_backend_pid pg_current_wal_insert_lsn pg_current_wal_lsn pg_current_xact_id
    pg_notify txid_current lo_creat lo_create lo_from_bytea lo_get lo_put lo_unlink
    pg_advisory_lock pg_advisory_lock_shared pg_advisory_unlock pg_advisory_unlock_all pg_advisory_unlock_shared
    pg_advisory_xact_lock pg_advisory_xact_lock_shared pg_try_advisory_lock pg_try_advisory_lock_shared
    pg_try_advisory_xact_lock pg_try_advisory_xact_lock_shared
""")
"""These need the primary, but they leave nothing in the session that a later read on a replica would miss."""

OPERATORS = _names("""
    + - * / % ^ < > = <= >= <> || |/ ||/ @ & | # ~ << >> ~~ ~~* !~~ !~~* ~* !~ !~* ^@
    && @> <@ &< &> -|- <<= >>= <-> -> ->> #> #>> #- ? ?| ?& @? @@ !!
""")
"""An operator is a call too, since CREATE OPERATOR can give any function such a name."""
