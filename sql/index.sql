-- A stored index: an ordinary table of band keys. docs/format.md defines its rows.

CREATE OR REPLACE TEMP MACRO _lsh_checksum(_source) AS
    (md5_number(_source::VARCHAR) & 4294967295)::UINTEGER;

-- Whether `within` was given, even for a table without rows.
CREATE OR REPLACE TEMP MACRO _lsh_has_within(_tbl) AS (
    SELECT NOT _lsh_is_absent(_lsh_row_within)
    FROM (SELECT 1) LEFT JOIN (FROM query_table(_tbl) LIMIT 0) ON true);

CREATE OR REPLACE TEMP MACRO _lsh_index_rows(_slots) AS TABLE
    WITH _lsh_made AS MATERIALIZED (
        SELECT _lsh_settings(job, _lsh_has_within('_lsh_left')::INTEGER) AS settings
        FROM (SELECT max(job) AS job FROM query_table(_slots)))
    SELECT key, _lsh_id_of(a, _lsh_id) AS id, NULL::UINTEGER AS checksum, NULL::VARCHAR AS settings
    FROM (SELECT unnest(_lsh_fetch_keys(job, slot), recursive := true) FROM _lsh_many(_slots))
    LEFT JOIN _lsh_names ON label = a
    UNION ALL
    -- An empty table gives one marker without an id, so that the options are not lost.
    SELECT NULL, _lsh_row_id, _lsh_row_checksum, settings
    FROM _lsh_made LEFT JOIN _lsh_left ON true;

CREATE OR REPLACE TEMP MACRO lsh_index(
    tbl, id, source, threshold := 'default', recall := 'default', bands := NULL, "rows" := NULL,
    tokenizer := NULL, ngram := NULL, "within" := NULL, signatures := NULL, normalize := NULL,
    passage := NULL
) AS TABLE
    WITH _lsh_left AS MATERIALIZED (
        SELECT CASE WHEN _lsh_unquoted('lsh_index', _lsh_row, id, source, "within", NULL, NULL)
               THEN id END AS _lsh_row_id,
               source AS _lsh_row_source, _lsh_checksum(_lsh_row_source) AS _lsh_row_checksum,
               _lsh_optional("within") AS _lsh_row_within
        FROM query(_lsh_from(tbl)) AS _lsh_row)
    FROM _lsh_one_table('lsh_index', '_lsh_left', _lsh_row_id, _lsh_row_source, NULL, _lsh_options(
        'index', _lsh_given(threshold, recall, bands, "rows", tokenizer, ngram, signatures,
                            normalize, json_object('passage', passage))), '_lsh_index_rows')
    -- In this order, a lookup reads only the parts of the table that can have its keys.
    ORDER BY #1 ASC NULLS FIRST, #2 ASC;
COMMENT ON MACRO TABLE lsh_index IS
$$Rows to store, by which later joins find this table's rows: key, id, checksum, settings.
Example: FROM lsh_index('docs', id, body)$$;

-- A name is an alias only if no column has it. So a table that is no index reads as NULLs, and the
-- error is ours rather than the binder's.
CREATE OR REPLACE TEMP MACRO _lsh_as_index(_tbl) AS TABLE
    SELECT _key AS key, _id AS id, _checksum AS checksum, _settings AS settings
    FROM (SELECT NULL AS key, NULL AS id, NULL AS checksum, NULL::VARCHAR AS settings,
                 key AS _key, id AS _id, checksum AS _checksum, settings AS _settings
          FROM query_table(_tbl));

-- What stands in the way of using _lsh_index for the rows of _lsh_stored. The ids are matched one
-- by one only if their counts or their hashes' sums differ, as after a deletion.
CREATE OR REPLACE TEMP MACRO _lsh_inspect_index(_index) AS TABLE
    WITH _lsh_markers AS NOT MATERIALIZED (FROM _lsh_as_index(_index) WHERE key IS NULL),
    _lsh_indexed AS MATERIALIZED (
        SELECT settings, count(id) AS total, sum(hash(id) >> 1) FILTER (id IS NOT NULL) AS digest
        FROM _lsh_markers GROUP BY settings),
    _lsh_present AS MATERIALIZED (
        SELECT count(*) AS total, sum(hash(id) >> 1) AS digest, max(id) AS newest FROM _lsh_stored),
    _lsh_differing AS MATERIALIZED (
        SELECT total, digest FROM _lsh_present
        EXCEPT SELECT sum(total), sum(digest) FROM _lsh_indexed),
    _lsh_sample AS (
        (SELECT id, source FROM _lsh_stored WHERE source IS NOT NULL LIMIT 16)
        UNION ALL
        SELECT id, source FROM _lsh_stored JOIN _lsh_present ON id = newest
        WHERE source IS NOT NULL)
    SELECT json_object(
        'settings', (SELECT list(settings) FROM _lsh_indexed),
        'within', _lsh_has_within('_lsh_stored'),
        'lacking', (
            SELECT min(coalesce(id::VARCHAR, 'NULL'))
            FROM (SELECT id FROM _lsh_stored, _lsh_differing)
            ANTI JOIN (SELECT id FROM _lsh_markers, _lsh_differing) USING (id)),
        'changed', (
            SELECT min(id::VARCHAR)
            FROM (SELECT id, _lsh_checksum(source) AS checksum FROM _lsh_sample)
            ANTI JOIN _lsh_markers USING (id, checksum)));

-- The ids that share a key with a left row, and one more, to show if the sources can be compared.
-- Coming from one list, they are taken for few, so DuckDB looks them up in the table.
CREATE OR REPLACE TEMP MACRO _lsh_candidates(_index) AS TABLE
    SELECT unnest(list(DISTINCT id)) FROM (
        SELECT id FROM _lsh_as_index(_index)
        WHERE key IN (SELECT unnest(_lsh_wanted_keys(job)) FROM _lsh_between)
        UNION ALL
        (SELECT id FROM _lsh_stored WHERE source IS NOT NULL LIMIT 1));
