-- The band curve, and the layout that the joins choose from it.

CREATE OR REPLACE TEMP MACRO lsh_probability(similarity, bands, "rows") AS
    _minhash_probability(
        similarity::DOUBLE, bands::DOUBLE, "rows"::DOUBLE, '{"function":"lsh_probability"}');
COMMENT ON MACRO lsh_probability IS
$$The chance that two sets of a given similarity share a band: 1 - (1 - s^rows)^bands.
Example: SELECT lsh_probability(0.8, 18, 6)$$;

CREATE OR REPLACE TEMP MACRO lsh_plan(threshold, recall := 'default') AS TABLE
    SELECT _p.bands, _p."rows", _p.bands * _p."rows" AS k,
           coalesce(lsh_probability(threshold, _p.bands, _p."rows"), 1) AS recall
    FROM (SELECT _minhash_plan(0, json_object(
        'function', 'lsh_plan', 'threshold', threshold, 'recall', recall)) AS _p);
COMMENT ON MACRO TABLE lsh_plan IS
$$The bands and rows that the joins use for a threshold, and the recall that they give at it.
Example: FROM lsh_plan(0.8)$$;
