-- Pairs of similar rows, within one table and between two. stages.sql explains the stages.

CREATE OR REPLACE TEMP MACRO _lsh_self_join(_tbl, _id, _source, _within, _options) AS TABLE
    WITH _lsh_rows AS MATERIALIZED (
        FROM _lsh_read(_tbl, _id, _source, _within, NULL, NULL, _options)),
    _lsh_members AS MATERIALIZED (FROM _lsh_number('_lsh_rows', row_number() OVER (), false, NULL)),
    _lsh_sets AS MATERIALIZED (FROM _lsh_heads(
        '_lsh_members', (FROM _lsh_id_fault('_lsh_members', 'id', _lsh_id, true)), _options)),
    _lsh_pairs AS (
        SELECT _a._lsh_id AS one, _b._lsh_id AS other, similarity
        FROM _lsh_matches('_lsh_rows', '_lsh_sets', 'pairs', _options)
        JOIN _lsh_members AS _a ON _a.head = a
        JOIN _lsh_members AS _b ON _b.head = b)
    SELECT least(one, other) AS id_a, greatest(one, other) AS id_b, similarity FROM _lsh_pairs
    UNION ALL
    SELECT _a._lsh_id, _b._lsh_id, 1
    FROM _lsh_members AS _a JOIN _lsh_members AS _b USING (head)
    WHERE _a.copies > 1 AND _b.copies > 1 AND _a._lsh_id < _b._lsh_id;

CREATE OR REPLACE TEMP MACRO lsh_self_join(
    tbl, id, source, threshold := 0.8, recall := 0.99, bands := NULL, "rows" := NULL,
    tokenizer := NULL, ngram := NULL, "within" := NULL, signatures := NULL
) AS TABLE
    WITH _lsh_input AS NOT MATERIALIZED (FROM query_table(tbl))
    FROM _lsh_self_join('_lsh_input', id, source, "within", _lsh_options(
        'lsh_self_join', threshold, recall, bands, "rows", tokenizer, ngram, signatures,
        'top', NULL));
COMMENT ON MACRO TABLE lsh_self_join IS
$$The pairs of rows whose exact similarity reaches the threshold: id_a, id_b, similarity.
Example: FROM lsh_self_join('docs', id, body, threshold := 0.8)$$;

CREATE OR REPLACE TEMP MACRO _lsh_join(
    _left_tbl, _left_id, _left_source, _right_tbl, _right_id, _right_source,
    _one_table, _within, _top, _options
) AS TABLE
    WITH _lsh_rows AS MATERIALIZED (
        SELECT *, false AS _lsh_is_right, _minhash_type(_lsh_within) AS _lsh_within_type
        FROM _lsh_read(_left_tbl, _left_id, _left_source, _within, NULL, NULL, _options)
        UNION ALL BY NAME
        SELECT * EXCLUDE (_lsh_id), _lsh_id AS _lsh_right_id, true AS _lsh_is_right,
               _minhash_type(_lsh_within) AS _lsh_within_type
        FROM _lsh_read(_right_tbl, _right_id, _right_source, _within, NULL, NULL, _options)),
    _lsh_members AS MATERIALIZED (FROM _lsh_number(
        '_lsh_rows', row_number() OVER (ORDER BY _lsh_right_id ASC NULLS LAST),
        _lsh_is_right, _lsh_right_id)),
    _lsh_faults AS (
        FROM _lsh_id_fault('_lsh_members', 'left_id', _lsh_id, NOT is_right)
        UNION ALL
        FROM _lsh_id_fault('_lsh_members', 'right_id', right_id, is_right)
        UNION ALL
        SELECT 'both sides are one table, but it gave ' || count_if(NOT is_right)
            || ' rows and then ' || count_if(is_right)
            || '; a stream can be read only once, so store it in a table first'
        FROM _lsh_members
        WHERE _one_table HAVING count_if(is_right) <> count_if(NOT is_right)
        UNION ALL
        -- The union would compare a number with a text by its spelling, so 5 would miss '5.0'.
        SELECT 'within must be text on both sides or on neither, got ' || one || ' and ' || other
            || '; cast it to one type'
        FROM (SELECT min(_lsh_within_type) AS one, max(_lsh_within_type) AS other FROM _lsh_rows
              WHERE typeof(_lsh_within) <> '"NULL"' AND _lsh_within IS NOT NULL)
        WHERE len(regexp_extract_all(one, 'VARCHAR|ENUM'))
            <> len(regexp_extract_all(other, 'VARCHAR|ENUM'))),
    _lsh_sets AS MATERIALIZED (FROM _lsh_heads(
        '_lsh_members', (SELECT max(fault) FROM _lsh_faults), _options)),
    _lsh_found AS MATERIALIZED (FROM _lsh_matches('_lsh_rows', '_lsh_sets', 'pairs', _options)),
    -- With top, only a set's first rows can be among the best, and two parts may find one match.
    -- There are no ties; row_number() would become an aggregate that cannot spill.
    _lsh_eligible AS (
        SELECT right_id, n, head FROM _lsh_members WHERE is_right
        QUALIFY rank() OVER (PARTITION BY head ORDER BY n ASC) <= _top),
    _lsh_best AS (
        SELECT a, right_id, similarity FROM _lsh_found JOIN _lsh_members ON head = b
        WHERE _top IS NULL
        UNION ALL
        SELECT a, right_id, similarity
        FROM (SELECT DISTINCT * FROM _lsh_found WHERE _top IS NOT NULL)
        JOIN _lsh_eligible ON head = b
        QUALIFY rank() OVER (PARTITION BY a ORDER BY similarity DESC, n ASC) <= _top)
    SELECT _lsh_id AS left_id, _lsh_best.right_id, similarity
    FROM _lsh_best JOIN _lsh_members ON head = a;

CREATE OR REPLACE TEMP MACRO lsh_join(
    left_tbl, left_id, left_source, right_tbl, right_id, right_source, top := NULL,
    threshold := 0.8, recall := 0.99, bands := NULL, "rows" := NULL,
    tokenizer := NULL, ngram := NULL, "within" := NULL, signatures := NULL
) AS TABLE
    WITH _lsh_left AS NOT MATERIALIZED (FROM query_table(left_tbl)),
    _lsh_right AS NOT MATERIALIZED (FROM query_table(right_tbl))
    FROM _lsh_join(
        '_lsh_left', left_id, left_source, '_lsh_right', right_id, right_source,
        left_tbl = right_tbl, "within", top, _lsh_options(
            'lsh_join', threshold, recall, bands, "rows", tokenizer, ngram, signatures,
            'top', top));
COMMENT ON MACRO TABLE lsh_join IS
$$The similar rows of two tables, or the best few for each left row: left_id, right_id, similarity.
Example: FROM lsh_join('docs', id, body, 'docs', id, body, top := 2)$$;
