-- The stages that every lsh_* table macro is made of. A macro declares three CTEs, and passes their
-- names to the later stages:
--
--   _lsh_rows     each row's set, hashed once. The only copy of the heavy data
--   _lsh_members  each row without its set: n, its place in the order of precedence, and head,
--                 the n of the first row with an equal set. From here on a set goes by its head
--   _lsh_sets     the heads, and only if the input passed every check
--
-- parts.sql then finds the matches between the sets.
--
-- Parameters and CTEs have a prefix so that they cannot capture a name of the user's. A public
-- macro opens the user's table itself: opened inside a stage, a view over another of our macros
-- would look like recursion to DuckDB.

CREATE OR REPLACE TEMP MACRO _lsh_options(
    _function, _threshold, _recall, _bands, _rows, _tokenizer, _ngram, _signatures, _name, _value
) AS json_object(
    'function', _function, 'threshold', _threshold, 'recall', _recall, 'bands', _bands,
    'rows', _rows, 'tokenizer', _tokenizer, 'ngram', _ngram, 'signatures', _signatures,
    _name::VARCHAR, _value,
    'threads', current_setting('threads'), 'memory', current_setting('memory_limit'));

CREATE OR REPLACE TEMP MACRO _lsh_record_any_length(_source, _options) AS CASE
    WHEN _minhash_is_long(_source)
    THEN list_transform(_minhash_padded(_source, _options), lambda _p: _lsh_record(_p[1], _p[2]))[1]
    ELSE _lsh_record(_minhash_source(_source), _options) END;

-- True, or an error if an expression has a constant where a column of `_row` was meant. Python is
-- asked only if there is a quote, or a keep_max or keep_min that is not NULL.
CREATE OR REPLACE TEMP MACRO _lsh_unquoted(_texts, _row, _options) AS CASE
    WHEN regexp_matches(to_json(_texts), $$'|"keep_m..":"[^N]$$)
    THEN _lsh_accepts(_texts, _minhash_type(_row), _options) ELSE true END;

CREATE OR REPLACE TEMP MACRO _lsh_read(_tbl, _id, _source, _within, _max, _min, _options) AS TABLE
    WITH _lsh_given AS (
        SELECT _id AS _lsh_id, _source AS _lsh_source, _within AS _lsh_within,
               _max AS _lsh_max, _min AS _lsh_min,
               _lsh_unquoted({
                   id: _minhash_text(_id), source: _minhash_text(_source),
                   within: _minhash_text(_within), keep_max: _minhash_text(_max),
                   keep_min: _minhash_text(_min)}, _lsh_row, _options) AS _lsh_accepted
        FROM query_table(_tbl) AS _lsh_row),
    _lsh_hashed AS (
        SELECT _lsh_id, _lsh_within, _lsh_max, _lsh_min, _minhash_type(_lsh_source) AS _lsh_type,
               _lsh_record_any_length(_lsh_source, json_merge_patch(  -- which drops the NULLs
                   '{}', _options, json_object('type', _minhash_type(_lsh_source)))) AS record
        FROM _lsh_given WHERE _lsh_accepted)
    SELECT * EXCLUDE (record), record.* FROM _lsh_hashed;

-- `_rank` numbers the rows from 1 by precedence. A row without a set is its own head.
CREATE OR REPLACE TEMP MACRO _lsh_number(_rows, _rank, _is_right, _right_id) AS TABLE
    WITH _lsh_light AS NOT MATERIALIZED (
        SELECT _lsh_id, _right_id AS right_id, _is_right AS is_right, _lsh_within, _lsh_type,
               handle, size, low, high, length, wide, _rank::INTEGER - 1 AS n
        FROM query_table(_rows)),
    -- Only one branch is planned, so that a join without `within` is spared the sort.
    _lsh_scoped AS MATERIALIZED (
        SELECT *, 0 AS scope FROM _lsh_light WHERE typeof(_lsh_within) = '"NULL"'
        UNION ALL
        SELECT *, dense_rank() OVER (ORDER BY _lsh_within)::INTEGER
        FROM _lsh_light WHERE typeof(_lsh_within) <> '"NULL"'),
    _lsh_keyed AS NOT MATERIALIZED (
        SELECT * EXCLUDE (low, _lsh_within), xor(low, 2 * scope::BIGINT + is_right::BIGINT) AS low
        FROM _lsh_scoped),
    _lsh_copies AS (
        SELECT low, high, min(n) AS head, count(*) AS copies
        FROM _lsh_keyed WHERE size > 0 GROUP BY low, high HAVING count(*) > 1)
    SELECT * EXCLUDE (low, high) REPLACE (coalesce(head, n) AS head, coalesce(copies, 1) AS copies)
    FROM _lsh_keyed LEFT JOIN _lsh_copies USING (low, high);

-- What is wrong with a column of ids, or NULL.
CREATE OR REPLACE TEMP MACRO _lsh_id_fault(_tbl, _name, _id, _of_side) AS TABLE
    SELECT min(CASE
        WHEN _lsh_key IS NULL THEN _name || ' cannot be NULL, got NULL in ' || _lsh_count || ' rows'
        ELSE _name || ' must be unique, got ' || _lsh_key::VARCHAR
            || ' in ' || _lsh_count || ' rows'
        END) || '; use a key column, or number the rows with row_number() OVER ()' AS fault
    FROM (SELECT _id AS _lsh_key, count(*) AS _lsh_count
          FROM query_table(_tbl) WHERE _of_side GROUP BY 1)
    WHERE _lsh_key IS NULL OR _lsh_count > 1;

CREATE OR REPLACE TEMP MACRO _lsh_survey(_members, _fault, _options) AS TABLE
    WITH _lsh_sides AS (
        SELECT is_right::UTINYINT AS is_right, any_value(_lsh_type) AS type, count(*) AS total,
               count(*) FILTER (n = head AND size > 0) AS sets,
               (sum(size) FILTER (n = head))::BIGINT AS elements,
               min(length) AS shortest, max(length) AS longest, sum(wide)::BIGINT AS wide,
               min(n) FILTER (size > 0) AS first_set
        FROM query_table(_members) GROUP BY is_right)
    SELECT survey.*
    FROM (SELECT _lsh_inspect(list(_lsh_sides), _fault, _options) AS survey FROM _lsh_sides);

-- `slices` is 0 for a small table.
CREATE OR REPLACE TEMP MACRO _lsh_heads(_members, _fault, _options) AS TABLE
    SELECT handle, n, scope, is_right, size, copies, slices, right_rows, first_set
    FROM query_table(_members), _lsh_survey(_members, _fault, _options)
    WHERE n = head AND size > 0;
