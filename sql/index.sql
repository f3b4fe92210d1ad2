-- A stored index: an ordinary table of band keys. docs/format.md defines its rows.

CREATE OR REPLACE TEMP MACRO _lsh_checksum(_source) AS
    (md5_number(_source::VARCHAR) & 4294967295)::UINTEGER;

CREATE OR REPLACE TEMP MACRO _lsh_index_rows(_slots) AS TABLE
    -- The job ends with its last slot, so its settings are asked for first.
    WITH _lsh_made AS MATERIALIZED (
        SELECT _lsh_settings(max(job)) AS settings FROM query_table(_slots))
    SELECT key, _lsh_id_of(a, _lsh_id) AS id, NULL::UINTEGER AS checksum, NULL::VARCHAR AS settings
    FROM (SELECT unnest(_lsh_fetch_keys(job, slot), recursive := true)
          FROM query_table(_slots), _lsh_made WHERE settings IS NOT NULL)
    LEFT JOIN _lsh_names ON label = a
    UNION ALL
    SELECT NULL, _lsh_row_id, _lsh_row_checksum, settings FROM _lsh_left, _lsh_made;

CREATE OR REPLACE TEMP MACRO lsh_index(
    tbl, id, source, threshold := 'default', recall := 'default', bands := NULL, "rows" := NULL,
    tokenizer := NULL, ngram := NULL, "within" := NULL, signatures := NULL, normalize := NULL,
    passage := NULL
) AS TABLE
    WITH _lsh_left AS MATERIALIZED (
        SELECT CASE WHEN _lsh_unquoted({
                   id: _minhash_text(id), source: _minhash_text(source),
                   within: _minhash_text("within")}, _lsh_row, 'lsh_index')
               THEN id END AS _lsh_row_id,
               source AS _lsh_row_source, _lsh_checksum(_lsh_row_source) AS _lsh_row_checksum
        FROM query(_lsh_from(tbl)) AS _lsh_row)
    FROM _lsh_one_table('lsh_index', '_lsh_left', _lsh_row_id, _lsh_row_source, NULL, _lsh_options(
        'index', _lsh_given(threshold, recall, bands, "rows", tokenizer, ngram, signatures,
                            normalize, json_object('passage', passage))), '_lsh_index_rows')
    -- In this order, a lookup reads only the parts of the table that can have its keys.
    ORDER BY #1 ASC NULLS FIRST, #2 ASC;
COMMENT ON MACRO TABLE lsh_index IS
$$Rows to store, by which lsh_dedup and lsh_join find a table's candidates: key, id, checksum, settings.
Example: FROM lsh_index('docs', id, body)$$;

-- What stands in the way of using _lsh_index for the rows of _lsh_stored. The ids are matched one by
-- one only if their counts or their hashes' sums differ, as after a deletion.
CREATE OR REPLACE TEMP MACRO _lsh_inspect_index(_index) AS TABLE
    WITH _lsh_markers AS NOT MATERIALIZED (FROM query_table(_index) WHERE key IS NULL),
    _lsh_indexed AS MATERIALIZED (
        SELECT settings, count(*) AS total, sum(hash(id) >> 1) AS digest
        FROM _lsh_markers GROUP BY settings),
    _lsh_differing AS MATERIALIZED (
        SELECT count(*) AS total, sum(hash(id) >> 1) AS digest FROM _lsh_stored
        EXCEPT SELECT total, digest FROM _lsh_indexed)
    SELECT json_object(
        'settings', (SELECT list(settings) FROM _lsh_indexed),
        'lacking', (
            SELECT min(coalesce(id::VARCHAR, 'NULL')) FROM (SELECT id FROM _lsh_stored, _lsh_differing)
            ANTI JOIN (SELECT id FROM _lsh_markers, _lsh_differing) USING (id)),
        'changed', (
            SELECT min(id::VARCHAR) FROM (
                SELECT id, _lsh_checksum(source) AS checksum
                FROM (FROM _lsh_stored WHERE source IS NOT NULL LIMIT 16))
            ANTI JOIN _lsh_markers USING (id, checksum)));

-- The ids that share a key with a left row, and one more, to show if the sources can be compared.
-- Coming from one list, they are taken for few, so DuckDB looks them up in the table.
CREATE OR REPLACE TEMP MACRO _lsh_candidates(_index) AS TABLE
    SELECT unnest(list(DISTINCT id)) FROM (
        SELECT id FROM query_table(_index)
        WHERE key IN (SELECT unnest(_lsh_wanted_keys(job)) FROM _lsh_between)
        UNION ALL
        (SELECT id FROM _lsh_stored WHERE source IS NOT NULL LIMIT 1));
