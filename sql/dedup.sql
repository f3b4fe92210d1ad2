-- Groups of similar rows, and which rows to drop. stages.sql explains the stages.

CREATE OR REPLACE TEMP MACRO _lsh_clusters(_tbl, _id, _source, _within, _options) AS TABLE
    WITH _lsh_rows AS MATERIALIZED (
        FROM _lsh_read(_tbl, _id, _source, _within, NULL, NULL, _options)),
    _lsh_members AS MATERIALIZED (FROM _lsh_number('_lsh_rows', row_number() OVER (), false, NULL)),
    _lsh_sets AS MATERIALIZED (FROM _lsh_heads(
        '_lsh_members', (FROM _lsh_id_fault('_lsh_members', 'id', _lsh_id, true)), _options)),
    _lsh_roots AS (
        SELECT unnest(_lsh_components(list({a: a, b: b}), _options), recursive := true)
        FROM _lsh_matches('_lsh_rows', '_lsh_sets', 'links', _options)),
    _lsh_rooted AS MATERIALIZED (
        SELECT _lsh_id, coalesce(root, head) AS root
        FROM _lsh_members LEFT JOIN _lsh_roots ON _lsh_roots.n = head)
    SELECT _lsh_id AS id, cluster, size
    FROM _lsh_rooted
    JOIN (SELECT root, min(_lsh_id) AS cluster, count(*) AS size FROM _lsh_rooted GROUP BY root)
    USING (root);

CREATE OR REPLACE TEMP MACRO lsh_clusters(
    tbl, id, source, threshold := 0.8, recall := 0.99, bands := NULL, "rows" := NULL,
    tokenizer := NULL, ngram := NULL, "within" := NULL, signatures := NULL
) AS TABLE
    WITH _lsh_input AS NOT MATERIALIZED (FROM query_table(tbl))
    FROM _lsh_clusters('_lsh_input', id, source, "within", _lsh_options(
        'lsh_clusters', threshold, recall, bands, "rows", tokenizer, ngram, signatures,
        'top', NULL));
COMMENT ON MACRO TABLE lsh_clusters IS
$$The connected components of the similar pairs, for every row: id, cluster (its lowest id), size.
Example: FROM lsh_clusters('docs', id, body)$$;

CREATE OR REPLACE TEMP MACRO _lsh_duplicates(
    _tbl, _id, _source, _within, _max, _min, _options
) AS TABLE
    WITH _lsh_rows AS MATERIALIZED (
        FROM _lsh_read(_tbl, _id, _source, _within, _max, _min, _options)),
    _lsh_members AS MATERIALIZED (FROM _lsh_number('_lsh_rows', row_number() OVER (
        ORDER BY _lsh_max DESC NULLS LAST, _lsh_min ASC NULLS LAST, _lsh_id ASC), false, NULL)),
    _lsh_sets AS MATERIALIZED (FROM _lsh_heads(
        '_lsh_members', (FROM _lsh_id_fault('_lsh_members', 'id', _lsh_id, true)), _options)),
    -- Whether a row stays depends on all the rows that matches link it to. A part that may lack
    -- some gives only links, marked by similarity 0, and their components are searched again.
    _lsh_found AS MATERIALIZED (FROM _lsh_matches('_lsh_rows', '_lsh_sets', 'drops', _options)),
    _lsh_second_routes AS (
        SELECT unnest(_lsh_route_links(links, sizes, _options), recursive := true)
        FROM (SELECT list({a: a, b: b}) AS links FROM _lsh_found WHERE similarity = 0),
             _lsh_sizes('_lsh_sets')
        WHERE links IS NOT NULL),
    _lsh_second_parts AS (FROM _lsh_routed_parts('_lsh_rows', '_lsh_sets', '_lsh_second_routes')),
    _lsh_drops AS (
        FROM _lsh_found WHERE similarity > 0
        UNION ALL
        FROM _lsh_searched('_lsh_second_parts', 'drops', _options)),
    -- A copy goes where its head goes; if the head stays, the copy is a duplicate of it.
    _lsh_dropped AS (
        SELECT _lsh_id, coalesce(b, head) AS kept, coalesce(similarity, 1) AS similarity
        FROM _lsh_members LEFT JOIN _lsh_drops ON a = head
        WHERE n <> coalesce(b, head))
    SELECT _lsh_dropped._lsh_id AS id, _lsh_members._lsh_id AS duplicate_of, similarity
    FROM _lsh_dropped JOIN _lsh_members ON n = kept;

CREATE OR REPLACE TEMP MACRO lsh_duplicates(
    tbl, id, source, keep_max := NULL, keep_min := NULL,
    threshold := 0.8, recall := 0.99, bands := NULL, "rows" := NULL,
    tokenizer := NULL, ngram := NULL, "within" := NULL, signatures := NULL
) AS TABLE
    WITH _lsh_input AS NOT MATERIALIZED (FROM query_table(tbl))
    FROM _lsh_duplicates('_lsh_input', id, source, "within", keep_max, keep_min, _lsh_options(
        'lsh_duplicates', threshold, recall, bands, "rows", tokenizer, ngram, signatures,
        'top', NULL));
COMMENT ON MACRO TABLE lsh_duplicates IS
$$The rows to drop, each with a row that stays and matches it: id, duplicate_of, similarity.
Example: FROM lsh_duplicates('docs', id, body, keep_max := length(body))$$;

CREATE OR REPLACE TEMP MACRO lsh_dedup(
    tbl, id, source, keep_max := NULL, keep_min := NULL,
    threshold := 0.8, recall := 0.99, bands := NULL, "rows" := NULL,
    tokenizer := NULL, ngram := NULL, "within" := NULL, signatures := NULL
) AS TABLE
    -- Read once: a stream, or a view that numbers its rows, would not be the same a second time.
    WITH _lsh_table AS MATERIALIZED (
        SELECT *, CASE
            WHEN _lsh_unquoted({id: _minhash_text(id)}, _lsh_row, '{"function":"lsh_dedup"}')
            THEN id END AS _lsh_row_id
        FROM query_table(tbl) AS _lsh_row),
    _lsh_gone AS (
        SELECT _lsh_gone_id FROM _lsh_duplicates(
            '_lsh_table', _lsh_row_id, source, "within", keep_max, keep_min, _lsh_options(
                'lsh_dedup', threshold, recall, bands, "rows", tokenizer, ngram, signatures,
                'top', NULL)) AS _lsh_dropped(_lsh_gone_id))
    SELECT * EXCLUDE (_lsh_row_id)
    FROM _lsh_table
    -- Not an anti join, whose sides DuckDB may swap, and then hash the whole table.
    WHERE (_lsh_row_id IN (FROM _lsh_gone)) IS NOT TRUE;
COMMENT ON MACRO TABLE lsh_dedup IS
$$The table without its near-duplicates. A row goes only if an earlier row that stays matches it.
Example: FROM lsh_dedup('docs', id, body)$$;
