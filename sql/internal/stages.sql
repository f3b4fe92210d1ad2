-- The stages that every table macro is made of. docs/architecture.md follows a table through them.
--
-- A public macro opens the user's tables as the CTEs _lsh_left, and perhaps _lsh_right and
-- _lsh_index: opened inside a stage, a view over another of our macros would look like recursion
-- to DuckDB. It then calls _lsh_one_table or _lsh_two_tables. The rows go to a job in Python, and
-- each stage takes the job's number from the one before, which puts them in order:
--
--   _lsh_job     the job
--   _lsh_rows    each row's id, and the handle under which the job has its set
--   _lsh_names   each row's label. It is empty if the ids are integers and can be their own labels
--   _lsh_slots   numbers by which the job's result is fetched, a few rows for each
--
-- `_report` is the name of a macro that fetches the result, and turns its labels back into ids.
-- With '_lsh_kept', the left table's own columns are stored too, as _lsh_whole.
-- DuckDB checks a macro's body up to the first table that a parameter names, so each stage begins
-- with one. Parameters and CTEs have a prefix so that they cannot capture a name of the user's.

-- An option that is left out is NULL, or 'default' where NULL would be a slip.
CREATE OR REPLACE TEMP MACRO _lsh_options(_task, _given) AS json_object(
    'task', _task, 'given', _given, 'connection', _lsh_connection(), 'time', epoch_us(now()),
    'threads', current_setting('threads'), 'memory', current_setting('memory_limit'),
    'folder', current_setting('temp_directory'));

CREATE OR REPLACE TEMP MACRO _lsh_given(
    _threshold, _recall, _bands, _rows, _tokenizer, _ngram, _signatures, _normalize, _own
) AS [
    json_object(
        'threshold', _threshold, 'recall', _recall, 'bands', _bands, 'rows', _rows,
        'tokenizer', _tokenizer, 'ngram', _ngram, 'signatures', _signatures,
        'normalize', _normalize),
    _own];

-- True, or an error if an expression is a constant where a column of `_row` was meant. Asking
-- Python costs a call for each batch, which is spared if there is no quote, keep_max or keep_min.
CREATE OR REPLACE TEMP MACRO _lsh_unquoted(
    _function, _row, _id, _source, _within, _max, _min, _source_name := 'source'
) AS
    CASE WHEN NOT regexp_matches(
             alias(_id) || alias(_source) || alias(_within) || alias(_max) || alias(_min),
             '^[^'']*NULLNULL$')
         THEN _lsh_accepts(
             json_object('id', alias(_id), _source_name::VARCHAR, alias(_source), 'within',
                         alias(_within), 'keep_max', alias(_max), 'keep_min', alias(_min)),
             _minhash_type(_row), json_object('function', _function))
         ELSE true END;

CREATE OR REPLACE TEMP MACRO _lsh_is_label(_id) AS
    typeof(_id) IN ('BIGINT', 'INTEGER', 'SMALLINT', 'TINYINT', 'UINTEGER', 'USMALLINT', 'UTINYINT');

-- The rows of a table like _lsh_rows, or none if its ids can be their own labels. That is known
-- from the types, so DuckDB then leaves out all that depends on these rows.
CREATE OR REPLACE TEMP MACRO _lsh_unlabelled(_tbl) AS TABLE
    FROM query_table(_tbl)
    WHERE NOT (_lsh_is_label(_lsh_id) AND _lsh_is_label(_lsh_right_id)
               AND _lsh_is_absent(_lsh_within) AND _lsh_is_absent(_lsh_max)
               AND _lsh_is_absent(_lsh_min));

-- The rows of a table as they are fed to a job, with what the later stages need of them. Our
-- columns stand first, so that DuckDB renames the table's if two have one name.
CREATE OR REPLACE TEMP MACRO _lsh_hash(
    _function, _tbl, _job, _id, _source, _within, _max, _min
) AS TABLE
    WITH _lsh_columns AS (
        SELECT _id AS _lsh_id, _source AS _lsh_source, _lsh_optional(_within) AS _lsh_within,
               _lsh_optional(_max) AS _lsh_max, _lsh_optional(_min) AS _lsh_min,
               _lsh_unquoted(_function, _lsh_row, _id, _source, _within, _max, _min)
                   AS _lsh_accepted, *
        FROM query_table(_tbl) AS _lsh_row),
    _lsh_measured AS (
        SELECT _minhash_type(_lsh_source) AS _lsh_kind, _minhash_bytes(_lsh_source) AS _lsh_bytes, *
        FROM _lsh_columns WHERE _lsh_accepted),
    _lsh_labelled AS (
        -- A text that is too long is refused first, since the join below may copy it.
        SELECT CASE WHEN _minhash_is_refused(_function, _lsh_bytes) THEN NULL
                    WHEN _lsh_is_label(_lsh_id) THEN _lsh_id::BIGINT
                    ELSE (hash(_lsh_id) >> 1)::BIGINT END AS _lsh_label, *
        FROM _lsh_measured)
    SELECT CASE WHEN _minhash_is_long(_lsh_bytes)
                THEN list_transform(
                    _minhash_padded(_lsh_source::VARCHAR, _lsh_bytes, NULL), lambda _text, _i:
                    _lsh_feed(CASE WHEN _i = 1 THEN _lsh_its.job END, _lsh_label, _text, _lsh_kind)
                )[1]
                ELSE _lsh_feed(
                    _lsh_its.job, _lsh_label, _minhash_carried(_function, _lsh_source), _lsh_kind)
           END AS _lsh_handle,
           _lsh_labelled.* EXCLUDE (_lsh_source, _lsh_accepted, _lsh_kind, _lsh_bytes, _lsh_label)
    FROM _lsh_labelled, query_table(_job) AS _lsh_its;

-- One id that is NULL or repeats, with its count; or NULL.
CREATE OR REPLACE TEMP MACRO _lsh_id_fault(_tbl) AS TABLE
    SELECT min({is_right: is_right::INTEGER, id: id, count: count}) AS fault
    FROM (SELECT is_right, coalesce(_lsh_id::VARCHAR, _lsh_right_id::VARCHAR) AS id,
                 count(*) AS count
          FROM query_table(_tbl) GROUP BY is_right, _lsh_id, _lsh_right_id
          HAVING count(*) > 1 OR (_lsh_id IS NULL AND _lsh_right_id IS NULL));

CREATE OR REPLACE TEMP MACRO _lsh_run(_rows, _report) AS TABLE
    WITH _lsh_ranked AS NOT MATERIALIZED (
        SELECT *, row_number() OVER (ORDER BY
            _lsh_max DESC NULLS LAST, _lsh_min ASC NULLS LAST, _lsh_id ASC NULLS LAST,
            _lsh_right_id ASC) AS label
        FROM _lsh_unlabelled(_rows)),
    -- Only one branch is planned, so that a join without `within` is spared the sort.
    _lsh_scoped AS MATERIALIZED (
        SELECT *, 0::BIGINT AS scope FROM _lsh_ranked WHERE _lsh_is_absent(_lsh_within)
        UNION ALL
        SELECT *, dense_rank() OVER (ORDER BY _lsh_within ASC)
        FROM _lsh_ranked WHERE NOT _lsh_is_absent(_lsh_within)),
    _lsh_names AS NOT MATERIALIZED (FROM _lsh_unlabelled('_lsh_scoped')),
    _lsh_relabelled AS (
        SELECT count(_lsh_relabel(job, is_right::INTEGER, handle, label, scope)) AS relabelled,
               min(within_type) FILTER (_lsh_within IS NOT NULL) AS one,
               max(within_type) FILTER (_lsh_within IS NOT NULL) AS other
        FROM _lsh_names, _lsh_job),
    _lsh_started AS (
        SELECT job, _lsh_start(job, fed, relabelled, one, other, fault) AS steps
        FROM _lsh_job, (SELECT count(handle) AS fed FROM _lsh_rows), _lsh_relabelled,
             _lsh_id_fault('_lsh_names')),
    _lsh_slots AS MATERIALIZED (
        SELECT job, unnest(range(_lsh_finish(job))) AS slot FROM _lsh_searched('_lsh_started'))
    FROM query('FROM ' || _report || $$('_lsh_slots')$$);

-- The id that a label stands for, from a row of _lsh_names that is missing if it is the label.
CREATE OR REPLACE TEMP MACRO _lsh_id_of(_label, _id) AS
    CASE WHEN _id IS NULL THEN cast_to_type(_label, _id) ELSE _id END;

-- Rows of _lsh_hash without the table's own columns.
CREATE OR REPLACE TEMP MACRO _lsh_bare(_fed) AS TABLE
    SELECT _lsh_id, _lsh_within, _lsh_max, _lsh_min, _lsh_handle AS handle FROM query_table(_fed);

CREATE OR REPLACE TEMP MACRO _lsh_only_left(_left) AS TABLE
    SELECT *, cast_to_type(NULL, _lsh_id) AS _lsh_right_id, false AS is_right,
           _minhash_type(_lsh_within) AS within_type
    FROM query_table(_left);

CREATE OR REPLACE TEMP MACRO _lsh_one_table(
    _function, _left, _id, _source, _within, _options, _report
) AS TABLE
    WITH _lsh_job AS MATERIALIZED (
        FROM _lsh_new_job(_function, json_object('options', _options))),
    _lsh_fed AS NOT MATERIALIZED (
        FROM _lsh_hash(_function, _left, '_lsh_job', _id, _source, _within, NULL, NULL)),
    _lsh_left_rows AS MATERIALIZED (FROM _lsh_bare('_lsh_fed')),
    _lsh_rows AS NOT MATERIALIZED (FROM _lsh_only_left('_lsh_left_rows'))
    FROM _lsh_run('_lsh_rows', _report);

CREATE OR REPLACE TEMP MACRO _lsh_left_and_right(_left) AS TABLE
    SELECT *, false AS is_right, _minhash_type(_lsh_within) AS within_type FROM query_table(_left)
    UNION ALL BY NAME
    SELECT _lsh_id AS _lsh_right_id, _lsh_within, _lsh_handle AS handle, true AS is_right,
           _minhash_type(_lsh_within) AS within_type
    FROM _lsh_right_rows;

-- The left table is hashed first, so that the job can pass over most of a large right one. With
-- `_indexed`, only the right rows that the index points to are read. Without `_both`, none is.
CREATE OR REPLACE TEMP MACRO _lsh_two_tables(
    _function, _left, _left_id, _left_source, _right, _right_id, _right_source, _within, _max, _min,
    _both, _indexed, _options, _report
) AS TABLE
    -- With an index, the id is made before rows are left out, since it may number them. The index's
    -- checks read it there too, and so notice a source that takes in _lsh_key by COLUMNS(*).
    WITH _lsh_keyed AS NOT MATERIALIZED (SELECT *, _right_id AS _lsh_key FROM query_table(_right)),
    _lsh_stored AS NOT MATERIALIZED (
        SELECT _lsh_key AS id, _right_source AS source, _lsh_optional(_within) AS _lsh_row_within
        FROM _lsh_keyed),
    _lsh_job AS MATERIALIZED (
        FROM _lsh_new_job(_function, json_object('options', _options, 'index', (
            FROM query(if(_indexed, $$FROM _lsh_inspect_index('_lsh_index')$$, 'SELECT NULL')))))),
    _lsh_fed AS NOT MATERIALIZED (FROM _lsh_hash(
        _function, _left, '_lsh_job', _left_id, _left_source, _within, _max, _min)),
    -- Stored as it is fed: a stream, or a view that numbers its rows, cannot be read a second time.
    _lsh_whole AS MATERIALIZED (
        FROM query(if(_report = '_lsh_kept', 'FROM _lsh_fed', 'SELECT NULL'))),
    _lsh_left_rows AS MATERIALIZED (
        FROM _lsh_bare(if(_report = '_lsh_kept', '_lsh_whole', '_lsh_fed'))),
    _lsh_between AS MATERIALIZED (
        SELECT _lsh_next_table(job, fed) AS job
        FROM _lsh_job, (SELECT count(handle) AS fed FROM _lsh_left_rows) WHERE _both),
    _lsh_pointed AS NOT MATERIALIZED (FROM _lsh_keyed WHERE _lsh_key IN (
        FROM query(if(_indexed, $$FROM _lsh_candidates('_lsh_index')$$, 'SELECT NULL')))),
    _lsh_some_right AS NOT MATERIALIZED (FROM _lsh_hash(
        _function, '_lsh_pointed', '_lsh_between', _lsh_key, _right_source, _within, NULL, NULL)),
    _lsh_all_right AS NOT MATERIALIZED (FROM _lsh_hash(
        _function, _right, '_lsh_between', _right_id, _right_source, _within, NULL, NULL)),
    _lsh_right_rows AS NOT MATERIALIZED (
        FROM query_table(if(_indexed, '_lsh_some_right', '_lsh_all_right'))),
    _lsh_both AS MATERIALIZED (
        FROM query(if(_both, $$FROM _lsh_left_and_right('_lsh_left_rows')$$, 'SELECT NULL'))),
    _lsh_rows AS NOT MATERIALIZED (
        FROM query(if(_both, 'FROM _lsh_both', $$FROM _lsh_only_left('_lsh_left_rows')$$)))
    FROM _lsh_run('_lsh_rows', _report);
