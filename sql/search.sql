-- The exact searches: nearest rows, links and containment. internal/stages.sql has the stages.

CREATE OR REPLACE TEMP MACRO _set_given(_threshold, _tokenizer, _ngram, _normalize, _own) AS [
    json_object('threshold', _threshold, 'tokenizer', _tokenizer, 'ngram', _ngram,
                'normalize', _normalize),
    _own];

-- The type of a source, without reading a row. A list on either side decides how both are read.
CREATE OR REPLACE TEMP MACRO _set_type(_tbl, _source) AS (
    SELECT _minhash_type(any_value(_lsh_source))
    FROM (SELECT _source AS _lsh_source FROM query_table(_tbl) LIMIT 0));

CREATE OR REPLACE TEMP MACRO _set_nearest_rows(_slots) AS TABLE
    SELECT _lsh_id_of(a, _a._lsh_id) AS left_id, _lsh_id_of(b, _b._lsh_right_id) AS right_id,
           similarity, rank
    FROM (SELECT unnest(_set_fetch_ranked(job, slot), recursive := true) FROM _lsh_many(_slots))
    LEFT JOIN _lsh_names AS _a ON _a.label = a
    LEFT JOIN _lsh_names AS _b ON _b.label = b;

CREATE OR REPLACE TEMP MACRO set_nearest(
    left_tbl, left_id, left_source, right_tbl, right_id, right_source, top := 'default',
    measure := 'default', threshold := NULL, tokenizer := NULL, ngram := NULL, normalize := NULL,
    "within" := NULL
) AS TABLE
    WITH _lsh_left AS NOT MATERIALIZED (FROM query(_lsh_from(left_tbl))),
    _lsh_right AS NOT MATERIALIZED (FROM query(_lsh_from(right_tbl)))
    FROM _lsh_two_tables(
        'set_nearest', '_lsh_left', left_id, left_source, '_lsh_right', right_id, right_source,
        "within", NULL, NULL, true, false, _lsh_options('nearest', _set_given(
            threshold, tokenizer, ngram, normalize,
            json_object('top', top, 'measure', measure, 'one_table', left_tbl = right_tbl))),
        '_set_nearest_rows');
COMMENT ON MACRO TABLE set_nearest IS
$$Each left row's most similar right rows, exactly: left_id, right_id, similarity, rank.
Example: FROM set_nearest('docs', id, body, 'docs', id, body, top := 5)$$;

CREATE OR REPLACE TEMP MACRO _set_neighbor_rows(_slots) AS TABLE
    SELECT _lsh_id_of(a, _a._lsh_id) AS id, _lsh_id_of(b, _b._lsh_id) AS neighbor, similarity, rank
    FROM (SELECT unnest(_set_fetch_ranked(job, slot), recursive := true) FROM _lsh_many(_slots))
    LEFT JOIN _lsh_names AS _a ON _a.label = a
    LEFT JOIN _lsh_names AS _b ON _b.label = b;

CREATE OR REPLACE TEMP MACRO set_neighbors(
    tbl, id, source, top := 'default', measure := 'default', threshold := NULL, tokenizer := NULL,
    ngram := NULL, normalize := NULL, "within" := NULL
) AS TABLE
    WITH _lsh_left AS NOT MATERIALIZED (FROM query(_lsh_from(tbl)))
    FROM _lsh_one_table('set_neighbors', '_lsh_left', id, source, "within", _lsh_options(
        'neighbors', _set_given(threshold, tokenizer, ngram, normalize,
                                json_object('top', top, 'measure', measure))),
        '_set_neighbor_rows');
COMMENT ON MACRO TABLE set_neighbors IS
$$Each row's most similar other rows in its table, exactly: id, neighbor, similarity, rank.
Example: FROM set_neighbors('docs', id, body, top := 3)$$;

CREATE OR REPLACE TEMP MACRO _set_link_rows(_slots) AS TABLE
    WITH _set_links AS (
        SELECT if(has_a = 1, a, NULL) AS a, if(has_b = 1, b, NULL) AS b,
               if(has_a = has_b, similarity, NULL) AS similarity
        FROM (SELECT unnest(_set_fetch_links(job, slot), recursive := true)
              FROM _lsh_many(_slots)))
    SELECT _lsh_id_of(a, _a._lsh_id) AS left_id, _lsh_id_of(b, _b._lsh_right_id) AS right_id,
           similarity
    FROM _set_links
    LEFT JOIN _lsh_names AS _a ON _a.label = a
    LEFT JOIN _lsh_names AS _b ON _b.label = b;

CREATE OR REPLACE TEMP MACRO set_link(
    left_tbl, left_id, left_source, right_tbl, right_id, right_source, measure := 'default',
    threshold := 'default', tokenizer := NULL, ngram := NULL, normalize := NULL, "within" := NULL
) AS TABLE
    WITH _lsh_left AS NOT MATERIALIZED (FROM query(_lsh_from(left_tbl))),
    _lsh_right AS NOT MATERIALIZED (FROM query(_lsh_from(right_tbl)))
    FROM _lsh_two_tables(
        'set_link', '_lsh_left', left_id, left_source, '_lsh_right', right_id, right_source,
        "within", NULL, NULL, true, false, _lsh_options('link', _set_given(
            threshold, tokenizer, ngram, normalize, json_object(
                'measure', measure, 'one_table', left_tbl = right_tbl, 'types',
                [_set_type('_lsh_left', left_source), _set_type('_lsh_right', right_source)]))),
        '_set_link_rows');
COMMENT ON MACRO TABLE set_link IS
$$Two tables matched one to one, best pairs first: left_id, right_id, similarity. A row without a partner appears with NULLs.
Example: FROM set_link('docs', id, body, 'docs', id, body, threshold := 0.5)$$;

CREATE OR REPLACE TEMP MACRO _set_contained_rows(_slots) AS TABLE
    SELECT left_id, right_id, similarity AS containment FROM _lsh_joined(_slots);

CREATE OR REPLACE TEMP MACRO set_contained(
    left_tbl, left_id, left_source, right_tbl, right_id, right_source, threshold := 'default',
    tokenizer := NULL, ngram := NULL, normalize := NULL, "within" := NULL
) AS TABLE
    WITH _lsh_left AS NOT MATERIALIZED (FROM query(_lsh_from(left_tbl))),
    _lsh_right AS NOT MATERIALIZED (FROM query(_lsh_from(right_tbl)))
    FROM _lsh_two_tables(
        'set_contained', '_lsh_left', left_id, left_source, '_lsh_right', right_id, right_source,
        "within", NULL, NULL, true, false, _lsh_options('contained', _set_given(
            threshold, tokenizer, ngram, normalize, json_object(
                'one_table', left_tbl = right_tbl, 'types',
                [_set_type('_lsh_left', left_source), _set_type('_lsh_right', right_source)]))),
        '_set_contained_rows');
COMMENT ON MACRO TABLE set_contained IS
$$The left rows that are largely inside a right row, exactly: left_id, right_id, containment.
Example: FROM set_contained('docs', id, body, 'docs', id, body, threshold := 0.9)$$;
