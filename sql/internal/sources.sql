-- Handing a source to a UDF. Arrow erases some types and cannot carry others, so those go as
-- text or as a struct, and the name of the type goes beside the value.

CREATE OR REPLACE TEMP MACRO _minhash_type(_x) AS
    -- An ENUM's labels can run to megabytes, and would be repeated for every row.
    regexp_replace(typeof(_x), $$("[^"]*")|'[^']*'(, )?$$, '\1', 'g');

-- A VARIANT as a struct with one field a type, at most one of them filled. The last field
-- only names the error.
CREATE OR REPLACE TEMP MACRO _minhash_member(_v, _kind) AS {
    "VARCHAR": CASE WHEN _kind = 'VARCHAR' THEN _v::VARCHAR END,
    "BOOLEAN": CASE WHEN _kind IN ('BOOL_TRUE', 'BOOL_FALSE') THEN _v::BOOLEAN END,
    "TINYINT": CASE WHEN _kind = 'INT8' THEN _v::TINYINT END,
    "SMALLINT": CASE WHEN _kind = 'INT16' THEN _v::SMALLINT END,
    "INTEGER": CASE WHEN _kind = 'INT32' THEN _v::INTEGER END,
    "BIGINT": CASE WHEN _kind = 'INT64' THEN _v::BIGINT END,
    "HUGEINT": CASE WHEN _kind = 'INT128' THEN _v::HUGEINT END,
    "UTINYINT": CASE WHEN _kind = 'UINT8' THEN _v::UTINYINT END,
    "USMALLINT": CASE WHEN _kind = 'UINT16' THEN _v::USMALLINT END,
    "UINTEGER": CASE WHEN _kind = 'UINT32' THEN _v::UINTEGER END,
    "UBIGINT": CASE WHEN _kind = 'UINT64' THEN _v::UBIGINT END,
    "UHUGEINT": CASE WHEN _kind = 'UINT128' THEN _v::UHUGEINT END,
    "FLOAT": CASE WHEN _kind = 'FLOAT' THEN _v::FLOAT END,
    "DOUBLE": CASE WHEN _kind = 'DOUBLE' THEN _v::DOUBLE END,
    "DECIMAL": CASE WHEN _kind LIKE 'DECIMAL%' THEN _v::VARCHAR END,
    "BIGNUM": CASE WHEN _kind = 'BIGNUM' THEN _v::VARCHAR END,
    "BLOB": CASE WHEN _kind = 'BLOB' THEN _v::BLOB END,
    "BIT": CASE WHEN _kind = 'BITSTRING' THEN _v::VARCHAR END,
    "UUID": CASE WHEN _kind = 'UUID' THEN _v::VARCHAR END,
    "DATE": CASE WHEN _kind = 'DATE' THEN _v::DATE END,
    "TIME": CASE WHEN _kind = 'TIME_MICROS' THEN _v::TIME END,
    "TIME_NS": CASE WHEN _kind = 'TIME_NANOS' THEN _v::TIME_NS::VARCHAR END,
    "TIMETZ": CASE WHEN _kind = 'TIME_MICROS_TZ' THEN _v::VARCHAR END,
    "TIMESTAMP_S": CASE WHEN _kind = 'TIMESTAMP_SEC' THEN _v::TIMESTAMP_S END,
    "TIMESTAMP_MS": CASE WHEN _kind = 'TIMESTAMP_MILIS' THEN _v::TIMESTAMP_MS END,
    "TIMESTAMP": CASE WHEN _kind = 'TIMESTAMP_MICROS' THEN _v::TIMESTAMP END,
    "TIMESTAMP_NS": CASE WHEN _kind = 'TIMESTAMP_NANOS' THEN _v::TIMESTAMP_NS END,
    "TIMESTAMPTZ": CASE WHEN _kind = 'TIMESTAMP_MICROS_TZ' THEN _v::TIMESTAMPTZ END,
    "INTERVAL": CASE WHEN _kind = 'INTERVAL' THEN _v::INTERVAL END,
    "JSON": CASE WHEN _kind LIKE 'ARRAY%' OR _kind LIKE 'OBJECT%' THEN _v::JSON::VARCHAR END,
    "VARIANT holding GEOMETRY or TIMESTAMPTZ_NS":
        CASE WHEN _kind IN ('GEOMETRY', 'TIMESTAMP_NANOS_TZ') THEN 1 END
};

CREATE OR REPLACE TEMP MACRO _minhash_members(_list) AS
    list_transform(
        list_transform(_list, lambda _each: {value: _each, kind: variant_typeof(_each)}),
        lambda _typed: _minhash_member(_typed['value'], _typed['kind']));

CREATE OR REPLACE TEMP MACRO _minhash_variant(_x) AS {
    text: CASE WHEN variant_typeof(_x) = 'VARCHAR' THEN _x::VARCHAR END,
    items: _minhash_members(CASE WHEN variant_typeof(_x) LIKE 'ARRAY%' THEN _x::VARIANT[] END)
};

-- The size of a text; NULL for any other source.
CREATE OR REPLACE TEMP MACRO _minhash_bytes(_x) AS
    CASE WHEN typeof(_x) IN ('VARCHAR', 'JSON') THEN strlen(_x::VARCHAR) END;

CREATE OR REPLACE TEMP MACRO _minhash_is_long(_bytes) AS _bytes > 1000000;

-- Never true, but an error for a text that is too long, before DuckDB copies it for Arrow.
CREATE OR REPLACE TEMP MACRO _minhash_is_refused(_function, _bytes) AS CASE
    WHEN _minhash_is_long(_bytes)
    THEN NOT _minhash_fits(_bytes, json_object('function', _function)) END;

CREATE OR REPLACE TEMP MACRO _minhash_fitting(_function, _x) AS
    CASE WHEN _minhash_is_refused(_function, strlen(_x)) THEN NULL ELSE _x END;

CREATE OR REPLACE TEMP MACRO _minhash_carried
    (_function, _x VARCHAR) AS _minhash_fitting(_function, _x::VARCHAR),
    (_function, _x INTEGER) AS _x,  -- a bare NULL, which would otherwise fit two overloads equally
    (_function, _x VARIANT) AS _minhash_variant(_x),
    (_function, _x VARIANT[]) AS _minhash_members(_x),
    (_function, _x) AS replace_type(replace_type(replace_type(replace_type(
        replace_type(replace_type(replace_type(_x,
        NULL::UUID, NULL::VARCHAR),
        NULL::BIT, NULL::VARCHAR),
        NULL::BIGNUM, NULL::VARCHAR),
        NULL::TIMETZ, NULL::VARCHAR),
        NULL::TIME_NS, NULL::VARCHAR),
        NULL::VARIANT, NULL::JSON),
        NULL::JSON, NULL::VARCHAR);
