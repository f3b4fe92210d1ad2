-- Signatures and what can be told from them.

CREATE OR REPLACE TEMP MACRO _minhash_sign_any_length(_function, _source, _options) AS CASE
    WHEN _minhash_is_long(_minhash_column_bytes(_source))
    -- The options go in the list, since a lambda cannot hold a subquery.
    THEN list_transform(
        _minhash_padded((_minhash_fitting(_function, _source::VARCHAR), _options),
                        strlen(_source::VARCHAR), (NULL, _options)),
        lambda _p: _minhash_sign(_p[1], _p[2]))[1]
    ELSE _minhash_sign(_minhash_source(_function, _source), _options) END;

CREATE OR REPLACE TEMP MACRO _minhash_signature(_function, _source, _k, _tokenizer, _ngram) AS
    _minhash_sign_any_length(_function, _source, json_object(
        'function', _function, 'type', _minhash_type(_source), 'k', _k,
        'tokenizer', _tokenizer, 'ngram', _ngram, 'threads', current_setting('threads')));

CREATE OR REPLACE TEMP MACRO minhash(source, k, tokenizer := NULL, ngram := NULL) AS
    _minhash_signature('minhash', source, k, tokenizer, ngram);
COMMENT ON MACRO minhash IS
$$The MinHash signature of a text, list, JSON or VARIANT: a BIGINT[] of length k, from 1 to 256.
Example: SELECT minhash('the quick brown fox', 8)$$;

CREATE OR REPLACE TEMP MACRO minhash_agg(value, k) AS
    _minhash_signature('minhash_agg', list(value), k, NULL, NULL);
COMMENT ON MACRO minhash_agg IS
$$Aggregate: the signature of a group's values. They are elements, and are not tokenized.
Example: SELECT minhash_agg(i, 8) FROM range(100) AS t(i)$$;

CREATE OR REPLACE TEMP MACRO minhash_similarity(a, b) AS
    _minhash_similarity(a, b, '{"function":"minhash_similarity"}');
COMMENT ON MACRO minhash_similarity IS
$$The share of equal positions in two signatures, which estimates their Jaccard similarity.
Example: SELECT minhash_similarity(minhash('a b c', 64), minhash('a b d', 64))$$;

CREATE OR REPLACE TEMP MACRO minhash_bands(signature, bands, "rows" := NULL) AS
    _minhash_bands(
        signature, json_object('function', 'minhash_bands', 'bands', bands, 'rows', "rows"));
COMMENT ON MACRO minhash_bands IS
$$One BIGINT key for each band of a signature. Similar sets are likely to share a key.
Example: SELECT minhash_bands(minhash('a b c', 64), 16)$$;

CREATE OR REPLACE TEMP MACRO minhash_merge(a, b) AS
    _minhash_merge(a, b, '{"function":"minhash_merge"}');
COMMENT ON MACRO minhash_merge IS
$$The signature of the union of two sets. A NULL side is the empty set.
Example: SELECT minhash_merge(minhash('a b', 8), minhash('c', 8))$$;

CREATE OR REPLACE TEMP MACRO minhash_merge_agg(signature) AS
    _minhash_merge_groups(list(signature), '{"function":"minhash_merge_agg"}');
COMMENT ON MACRO minhash_merge_agg IS
$$Aggregate: the signature of the union of a group's sets. NULLs are skipped.
Example: SELECT minhash_merge_agg(minhash(s, 8)) FROM (VALUES ('a b'), ('c')) AS t(s)$$;

CREATE OR REPLACE TEMP MACRO minhash_cardinality(signature) AS
    _minhash_cardinality(signature, '{"function":"minhash_cardinality"}');
COMMENT ON MACRO minhash_cardinality IS
$$An estimate of the size of a signature's set, with a relative error of 1 / sqrt(k - 2).
Example: SELECT minhash_cardinality(minhash(range(1000), 256))$$;
