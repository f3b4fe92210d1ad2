-- A look at a table before joining it. internal/stages.sql has the stages.

CREATE OR REPLACE TEMP MACRO _lsh_profile(_slots) AS TABLE
    SELECT * REPLACE (
        nullif(bands, 0)::INTEGER AS bands, nullif("rows", 0)::INTEGER AS "rows",
        nullif(measured_recall, 'NaN') AS measured_recall)
    FROM (SELECT unnest(_lsh_fetch_profile(job, slot), recursive := true) FROM query_table(_slots));

CREATE OR REPLACE TEMP MACRO lsh_profile(
    tbl, id, source, "sample" := 'default',
    threshold := 'default', recall := 'default', bands := NULL, "rows" := NULL,
    tokenizer := NULL, ngram := NULL, "within" := NULL, signatures := NULL, normalize := NULL
) AS TABLE
    WITH _lsh_left AS NOT MATERIALIZED (FROM query(_lsh_from(tbl)))
    FROM _lsh_one_table('lsh_profile', '_lsh_left', id, source, "within", _lsh_options(
        'profile', _lsh_given(threshold, recall, bands, "rows", tokenizer, ngram, signatures,
                              normalize, json_object('sample', "sample"))), '_lsh_profile');
COMMENT ON MACRO TABLE lsh_profile IS
$$One row on what a self-join would meet: copies, the largest bucket, estimated pairs and recall.
Example: FROM lsh_profile('docs', id, body)$$;
