-- Pairs of similar rows, within one table and between two. internal/stages.sql has the stages.

CREATE OR REPLACE TEMP MACRO _lsh_pairs(_slots) AS TABLE
    SELECT _lsh_id_of(a, _a._lsh_id) AS id_a, _lsh_id_of(b, _b._lsh_id) AS id_b, similarity
    FROM (SELECT unnest(_lsh_fetch_pairs(job, slot), recursive := true) FROM _lsh_many(_slots))
    LEFT JOIN _lsh_names AS _a ON _a.label = a
    LEFT JOIN _lsh_names AS _b ON _b.label = b;

CREATE OR REPLACE TEMP MACRO lsh_self_join(
    tbl, id, source, threshold := 'default', recall := 'default', bands := NULL, "rows" := NULL,
    tokenizer := NULL, ngram := NULL, "within" := NULL, signatures := NULL, normalize := NULL
) AS TABLE
    WITH _lsh_left AS NOT MATERIALIZED (FROM query(_lsh_from(tbl)))
    FROM _lsh_one_table('lsh_self_join', '_lsh_left', id, source, "within", _lsh_options(
        'pairs', _lsh_given(threshold, recall, bands, "rows", tokenizer, ngram, signatures,
                            normalize, json_object())), '_lsh_pairs');
COMMENT ON MACRO TABLE lsh_self_join IS
$$The pairs of rows whose exact similarity reaches the threshold: id_a, id_b, similarity.
Example: FROM lsh_self_join('docs', id, body, threshold := 0.8)$$;

CREATE OR REPLACE TEMP MACRO _lsh_joined(_slots) AS TABLE
    SELECT _lsh_id_of(a, _a._lsh_id) AS left_id, _lsh_id_of(b, _b._lsh_right_id) AS right_id,
           similarity
    FROM (SELECT unnest(_lsh_fetch_pairs(job, slot), recursive := true) FROM _lsh_many(_slots))
    LEFT JOIN _lsh_names AS _a ON _a.label = a
    LEFT JOIN _lsh_names AS _b ON _b.label = b;

CREATE OR REPLACE TEMP MACRO lsh_join(
    left_tbl, left_id, left_source, right_tbl, right_id, right_source, top := NULL,
    threshold := 'default', recall := 'default', bands := NULL, "rows" := NULL,
    tokenizer := NULL, ngram := NULL, "within" := NULL, signatures := NULL, normalize := NULL,
    "index" := NULL
) AS TABLE
    WITH _lsh_left AS NOT MATERIALIZED (FROM query(_lsh_from(left_tbl))),
    _lsh_right AS NOT MATERIALIZED (FROM query(_lsh_from(right_tbl))),
    _lsh_index AS NOT MATERIALIZED (FROM query(coalesce(_lsh_from("index"), 'SELECT NULL')))
    FROM _lsh_two_tables(
        'lsh_join', '_lsh_left', left_id, left_source, '_lsh_right', right_id, right_source,
        "within", NULL, NULL, true, "index" IS NOT NULL, _lsh_options('join', _lsh_given(
            threshold, recall, bands, "rows", tokenizer, ngram, signatures, normalize,
            json_object('top', top, 'one_table', left_tbl = right_tbl AND "index" IS NULL))),
        '_lsh_joined');
COMMENT ON MACRO TABLE lsh_join IS
$$The similar rows of two tables, or the best few for each left row: left_id, right_id, similarity.
Example: FROM lsh_join('docs', id, body, 'docs', id, body, top := 2)$$;
