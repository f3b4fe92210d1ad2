-- The sets themselves, and their exact similarity.

CREATE OR REPLACE TEMP MACRO minhash_tokens(text, tokenizer := NULL, ngram := NULL) AS
    _minhash_tokens(_minhash_source('minhash_tokens', text), json_object(
        'function', 'minhash_tokens', 'type', _minhash_type(text),
        'tokenizer', tokenizer, 'ngram', ngram, 'threads', current_setting('threads')));
COMMENT ON MACRO minhash_tokens IS
$$The set that a text is read as: its tokens or n-grams, in order of first appearance.
Example: SELECT minhash_tokens('to be or not to be', ngram := 2)$$;

CREATE OR REPLACE TEMP MACRO minhash_normalize(text) AS
    _minhash_normalize(_minhash_source('minhash_normalize', text), json_object(
        'function', 'minhash_normalize', 'type', _minhash_type(text),
        'threads', current_setting('threads')));
COMMENT ON MACRO minhash_normalize IS
$$A text without what a reader ignores: case, width, accents, typographic quotes and extra spaces.
Example: SELECT minhash_normalize('The  Café')$$;

CREATE OR REPLACE TEMP MACRO _set_similarity(_function, _containment, _a, _b, _tokenizer, _ngram) AS
    _minhash_compare_sets(
        _minhash_source(_function, _a), _minhash_source(_function, _b), json_object(
        'function', _function, 'containment', _containment,
        'type', _minhash_type(_a), 'other_type', _minhash_type(_b),
        'tokenizer', _tokenizer, 'ngram', _ngram, 'threads', current_setting('threads')));

CREATE OR REPLACE TEMP MACRO set_jaccard(a, b, tokenizer := NULL, ngram := NULL) AS
    _set_similarity('set_jaccard', false, a, b, tokenizer, ngram);
COMMENT ON MACRO set_jaccard IS
$$The exact Jaccard similarity of two sources: shared elements over all elements.
Example: SELECT set_jaccard('red kite', 'red fox')$$;

CREATE OR REPLACE TEMP MACRO set_containment(a, b, tokenizer := NULL, ngram := NULL) AS
    _set_similarity('set_containment', true, a, b, tokenizer, ngram);
COMMENT ON MACRO set_containment IS
$$The exact share of the first source's elements that are in the second.
Example: SELECT set_containment('red kite', 'a red kite flew by')$$;
