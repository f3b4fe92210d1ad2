-- A look at a table before joining it. stages.sql explains the stages.

CREATE OR REPLACE TEMP MACRO _lsh_profile(_tbl, _id, _source, _within, _sample, _options) AS TABLE
    WITH _lsh_rows AS MATERIALIZED (
        FROM _lsh_read(_tbl, _id, _source, _within, NULL, NULL, _options)),
    _lsh_members AS MATERIALIZED (FROM _lsh_number(
        '_lsh_rows', row_number() OVER (ORDER BY _lsh_id ASC), false, NULL)),
    _lsh_sets AS MATERIALIZED (FROM _lsh_heads(
        '_lsh_members', (FROM _lsh_id_fault('_lsh_members', 'id', _lsh_id, true)), _options)),
    -- Priority sampling: a set is drawn with a chance that grows with its copies, and is weighted
    -- by the inverse. The first set left out fixes the chances. Pairs of copies are simply counted.
    _lsh_ranked AS MATERIALIZED (
        SELECT handle, n, scope, copies, copies / ((hash(n + 1) >> 11) + 1) * 2 ** 53 AS priority
        FROM _lsh_sets
        QUALIFY row_number() OVER (ORDER BY priority DESC, n ASC) <= _sample + 1),
    _lsh_cut AS (
        SELECT CASE WHEN count(*) > _sample THEN min(priority) ELSE 0 END AS cut FROM _lsh_ranked),
    _lsh_sample AS (
        SELECT _lsh_weigh_sample(list(
            {scope: scope, weight: greatest(copies, cut)::DOUBLE, elements: elements}
            ORDER BY n ASC), _options) AS weighed
        FROM _lsh_rows JOIN _lsh_ranked USING (handle), _lsh_cut WHERE priority > cut),
    _lsh_counts AS (
        SELECT count(*) AS total_rows, count(*) FILTER (size = 0) AS empty_rows,
               count(*) FILTER (n <> head) AS copy_rows,
               coalesce(sum(copies - 1), 0) / 2 AS copy_pairs
        FROM _lsh_members)
    SELECT total_rows, empty_rows, copy_rows AS copies, bands_used AS bands, rows_used AS "rows",
           greatest(largest, (total_rows > empty_rows)::BIGINT) AS largest_bucket,
           round(copy_pairs + weighed.pairs)::BIGINT AS estimated_pairs,
           (copy_pairs + weighed.found) / nullif(copy_pairs + weighed.pairs, 0) AS measured_recall
    FROM _lsh_counts, _lsh_sample, _lsh_survey('_lsh_members', NULL::VARCHAR, _options),
         (SELECT max(largest) AS largest
          FROM _lsh_shared_buckets('_lsh_rows', '_lsh_sets', _options));

CREATE OR REPLACE TEMP MACRO lsh_profile(
    tbl, id, source, "sample" := 10000,
    threshold := 0.8, recall := 0.99, bands := NULL, "rows" := NULL,
    tokenizer := NULL, ngram := NULL, "within" := NULL, signatures := NULL
) AS TABLE
    WITH _lsh_input AS NOT MATERIALIZED (FROM query_table(tbl))
    FROM _lsh_profile('_lsh_input', id, source, "within", "sample", _lsh_options(
        'lsh_profile', threshold, recall, bands, "rows", tokenizer, ngram, signatures,
        'sample', "sample"));
COMMENT ON MACRO TABLE lsh_profile IS
$$One row on what a self-join would meet: copies, the largest bucket, estimated pairs and recall.
Example: FROM lsh_profile('docs', id, body)$$;
