-- SimHash fingerprints, and the exact join on their Hamming distance.

CREATE OR REPLACE TEMP MACRO _simhash_options(_function, _source) AS json_object(
    'function', _function, 'type', _minhash_type(_source), 'threads', current_setting('threads'));

CREATE OR REPLACE TEMP MACRO simhash(source) AS
    _minhash_simhash(_minhash_source('simhash', source), _simhash_options('simhash', source));
COMMENT ON MACRO simhash IS
$$The 64-bit SimHash of a text's pieces between white space, or of a VARCHAR[]'s elements.
Example: SELECT simhash('the quick brown fox')$$;

CREATE OR REPLACE TEMP MACRO simhash128(source) AS
    list_transform(
        [_minhash_simhash_halves(
            _minhash_source('simhash128', source), _simhash_options('simhash128', source))],
        lambda _halves: (_halves[2]::UHUGEINT << 64::UHUGEINT) | _halves[1]::UHUGEINT)[1];
COMMENT ON MACRO simhash128 IS
$$The 128-bit SimHash, as a UHUGEINT. Its low half is simhash(source).
Example: SELECT simhash128('the quick brown fox')$$;

CREATE OR REPLACE TEMP MACRO _simhash_low(_x) AS (_x & 18446744073709551615::UHUGEINT)::UBIGINT;
CREATE OR REPLACE TEMP MACRO _simhash_high(_x) AS (_x >> 64::UHUGEINT)::UBIGINT;

-- A signed BIGINT is read by its bits, since other systems store fingerprints that way.
CREATE OR REPLACE TEMP MACRO _simhash_widen(_function, _x) AS CASE
    WHEN typeof(_x) = 'BIGINT' THEN (_x::HUGEINT & 18446744073709551615)::UHUGEINT
    WHEN typeof(_x) SIMILAR TO '.*INT|U?INTEGER|"NULL"' THEN _x::UHUGEINT
    ELSE _minhash_refuse(
        'a fingerprint must be a UBIGINT or UHUGEINT, got ' || typeof(_x)
        || '; make one with simhash(source)', json_object('function', _function))::UHUGEINT END;

CREATE OR REPLACE TEMP MACRO _simhash_ones(_x) AS
    bit_count(_simhash_low(_x))::INTEGER + bit_count(_simhash_high(_x))::INTEGER;

CREATE OR REPLACE TEMP MACRO simhash_distance(a, b) AS
    CASE
        WHEN typeof(a) = 'UBIGINT' AND typeof(b) = 'UBIGINT'
        THEN bit_count(xor(a::UBIGINT, b::UBIGINT))::INTEGER
        WHEN list_sort([typeof(a), typeof(b)], 'ASC') = ['UBIGINT', 'UHUGEINT']
        THEN _minhash_refuse(
            'fingerprints must have the same width, got 64 and 128 bits',
            '{"function":"simhash_distance"}')
        ELSE _simhash_ones(xor(
            _simhash_widen('simhash_distance', a), _simhash_widen('simhash_distance', b))) END;
COMMENT ON MACRO simhash_distance IS
$$The number of bits in which two fingerprints of the same width differ.
Example: SELECT simhash_distance(simhash('the quick fox'), simhash('the quick cat'))$$;

CREATE OR REPLACE TEMP MACRO _simhash_self_join(_tbl, _id, _fingerprint, _options) AS TABLE
    WITH _lsh_rows AS MATERIALIZED (
        SELECT _id AS _lsh_id, NULL AS _lsh_right_id, false AS is_right, CASE
            WHEN _lsh_unquoted('simhash_self_join', _lsh_row, _id, _fingerprint, NULL, NULL, NULL,
                               _source_name := 'fingerprint')
            THEN _simhash_widen('simhash_self_join', _fingerprint) END AS _lsh_print
        FROM query_table(_tbl) AS _lsh_row),
    _lsh_prints AS MATERIALIZED (
        SELECT _lsh_print, count(*) AS copies
        FROM _lsh_rows WHERE _lsh_print IS NOT NULL GROUP BY _lsh_print),
    _lsh_close AS (
        SELECT unnest(_simhash_close_pairs(
            list({low: _simhash_low(_lsh_print), high: _simhash_high(_lsh_print)}),
            (FROM _lsh_id_fault('_lsh_rows')), _options), recursive := true)
        FROM _lsh_prints),
    _lsh_pairs AS (
        SELECT (a_high::UHUGEINT << 64::UHUGEINT) | a_low::UHUGEINT AS a,
               (b_high::UHUGEINT << 64::UHUGEINT) | b_low::UHUGEINT AS b, distance
        FROM _lsh_close
        UNION ALL
        SELECT _lsh_print, _lsh_print, 0 FROM _lsh_prints WHERE copies > 1)
    SELECT least(_a._lsh_id, _b._lsh_id) AS id_a, greatest(_a._lsh_id, _b._lsh_id) AS id_b, distance
    FROM _lsh_pairs
    JOIN _lsh_rows AS _a ON _a._lsh_print = a
    JOIN _lsh_rows AS _b ON _b._lsh_print = b
    WHERE distance > 0 OR _a._lsh_id < _b._lsh_id;

CREATE OR REPLACE TEMP MACRO simhash_self_join(tbl, id, fingerprint, distance := 'default') AS TABLE
    WITH _lsh_left AS NOT MATERIALIZED (FROM query(_lsh_from(tbl)))
    FROM _simhash_self_join('_lsh_left', id, fingerprint, json_object(
        'function', 'simhash_self_join', 'distance', distance,
        'threads', current_setting('threads')));
COMMENT ON MACRO TABLE simhash_self_join IS
$$Every pair of rows whose fingerprints are within a Hamming distance: id_a, id_b, distance.
Example: FROM simhash_self_join('docs', id, simhash(body), distance := 3)$$;
