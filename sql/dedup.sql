-- Groups of similar rows, and which rows to drop. internal/stages.sql has the stages.

CREATE OR REPLACE TEMP MACRO _lsh_clusters(_slots) AS TABLE
    SELECT _lsh_id_of(a, _a._lsh_id) AS id, _lsh_id_of(b, _b._lsh_id) AS cluster, size
    FROM (SELECT unnest(_lsh_fetch_clusters(job, slot), recursive := true) FROM _lsh_many(_slots))
    LEFT JOIN _lsh_names AS _a ON _a.label = a
    LEFT JOIN _lsh_names AS _b ON _b.label = b;

CREATE OR REPLACE TEMP MACRO lsh_clusters(
    tbl, id, source, threshold := 'default', recall := 'default', bands := NULL, "rows" := NULL,
    tokenizer := NULL, ngram := NULL, "within" := NULL, signatures := NULL, normalize := NULL
) AS TABLE
    WITH _lsh_left AS NOT MATERIALIZED (FROM query(_lsh_from(tbl)))
    FROM _lsh_one_table('lsh_clusters', '_lsh_left', id, source, "within", _lsh_options(
        'clusters', _lsh_given(threshold, recall, bands, "rows", tokenizer, ngram, signatures,
                               normalize, json_object())), '_lsh_clusters');
COMMENT ON MACRO TABLE lsh_clusters IS
$$The connected components of the similar pairs, for every row: id, cluster (its lowest id), size.
Example: FROM lsh_clusters('docs', id, body)$$;

CREATE OR REPLACE TEMP MACRO _lsh_dropped(_slots) AS TABLE
    SELECT _lsh_id_of(a, _lsh_id) AS id, b, similarity, in_against = 1 AS in_against
    FROM (SELECT unnest(_lsh_fetch_duplicates(job, slot), recursive := true)
          FROM query_table(_slots))
    LEFT JOIN _lsh_names ON label = a;

CREATE OR REPLACE TEMP MACRO _lsh_duplicates_against(_slots) AS TABLE
    SELECT id, _lsh_id_of(b, coalesce(_lsh_id, _lsh_right_id)) AS duplicate_of, similarity,
           in_against
    FROM _lsh_dropped(_slots) LEFT JOIN _lsh_names ON label = b;

CREATE OR REPLACE TEMP MACRO _lsh_duplicates(_slots) AS TABLE
    SELECT * EXCLUDE (in_against) FROM _lsh_duplicates_against(_slots);

CREATE OR REPLACE TEMP MACRO lsh_duplicates(
    tbl, id, source, keep_max := NULL, keep_min := NULL,
    threshold := 'default', recall := 'default', bands := NULL, "rows" := NULL,
    tokenizer := NULL, ngram := NULL, "within" := NULL, signatures := NULL, normalize := NULL,
    passage := NULL, against := NULL, "index" := NULL
) AS TABLE
    WITH _lsh_left AS NOT MATERIALIZED (FROM query(_lsh_from(tbl))),
    _lsh_right AS NOT MATERIALIZED (FROM query(coalesce(_lsh_from(against), 'FROM _lsh_left'))),
    _lsh_index AS NOT MATERIALIZED (FROM query(coalesce(_lsh_from("index"), 'SELECT NULL')))
    FROM _lsh_two_tables(
        'lsh_duplicates', '_lsh_left', id, source, '_lsh_right', id, source,
        "within", keep_max, keep_min,
        against IS NOT NULL, against || "index" IS NOT NULL, _lsh_options('duplicates', _lsh_given(
            threshold, recall, bands, "rows", tokenizer, ngram, signatures, normalize,
            json_object('passage', passage, 'against', against, 'index', "index"))),
        if(against IS NULL, '_lsh_duplicates', '_lsh_duplicates_against'));
COMMENT ON MACRO TABLE lsh_duplicates IS
$$The rows to drop, each with a row that stays and matches it: id, duplicate_of, similarity.
Example: FROM lsh_duplicates('docs', id, body, keep_max := length(body))$$;

CREATE OR REPLACE TEMP MACRO _lsh_kept(_slots) AS TABLE
    WITH _lsh_gone AS (SELECT id FROM _lsh_dropped(_slots))
    SELECT * EXCLUDE (_lsh_id, _lsh_within, _lsh_max, _lsh_min, _lsh_handle)
    FROM query_table('_lsh_whole' || left(_slots, 0))  -- a stage must begin with a parameter
    WHERE _lsh_is_not_in(_lsh_id, '_lsh_gone');

CREATE OR REPLACE TEMP MACRO lsh_dedup(
    tbl, id, source, keep_max := NULL, keep_min := NULL,
    threshold := 'default', recall := 'default', bands := NULL, "rows" := NULL,
    tokenizer := NULL, ngram := NULL, "within" := NULL, signatures := NULL, normalize := NULL,
    passage := NULL, against := NULL, "index" := NULL
) AS TABLE
    WITH _lsh_left AS NOT MATERIALIZED (FROM query(_lsh_from(tbl))),
    _lsh_right AS NOT MATERIALIZED (FROM query(coalesce(_lsh_from(against), 'FROM _lsh_left'))),
    _lsh_index AS NOT MATERIALIZED (FROM query(coalesce(_lsh_from("index"), 'SELECT NULL')))
    FROM _lsh_two_tables(
        'lsh_dedup', '_lsh_left', id, source, '_lsh_right', id, source,
        "within", keep_max, keep_min,
        against IS NOT NULL, against || "index" IS NOT NULL, _lsh_options('duplicates', _lsh_given(
            threshold, recall, bands, "rows", tokenizer, ngram, signatures, normalize,
            json_object('passage', passage, 'against', against, 'index', "index"))),
        '_lsh_kept');
COMMENT ON MACRO TABLE lsh_dedup IS
$$The table without its near-duplicates. A row goes only for an earlier one that stays, reaches the
threshold and lacks none of the row's passages.
Example: FROM lsh_dedup('docs', id, body)$$;
