-- The stages that every lsh_* table macro is made of. A macro declares three CTEs, and passes their
-- names to the later stages:
--
--   _lsh_rows     each row's set, hashed once. The only copy of the heavy data
--   _lsh_members  each row without its set: n, its place in the order of precedence, and head,
--                 the n of the first row with an equal set. From here on a set goes by its head
--   _lsh_sets     the heads, and only if the input passed every check
--
-- The distinct sets are then gathered into parts that fit in memory, and a kernel searches each.
-- A small table is one part. A large one is divided by a pass over its band keys, which also
-- leaves out the rows that share a bucket with no other.
--
-- Parameters and CTEs have a prefix so that they cannot capture a name of the user's.

CREATE OR REPLACE TEMP MACRO _lsh_options(
    _function, _threshold, _recall, _bands, _rows, _tokenizer, _ngram, _signatures, _name, _value
) AS json_object(
    'function', _function, 'threshold', _threshold, 'recall', _recall, 'bands', _bands,
    'rows', _rows, 'tokenizer', _tokenizer, 'ngram', _ngram, 'signatures', _signatures,
    _name::VARCHAR, _value,
    'threads', current_setting('threads'), 'memory', current_setting('memory_limit'));

-- The text of the caller's expression. Outside a list, alias() would give the result's name.
CREATE OR REPLACE TEMP MACRO _lsh_text(_expression) AS [alias(_expression)][1];

CREATE OR REPLACE TEMP MACRO _lsh_read(_tbl, _id, _source, _within, _max, _min, _options) AS TABLE
    SELECT * EXCLUDE (_lsh_hashed), _lsh_hashed.*
    FROM (
        SELECT _id AS _lsh_id, _within AS _lsh_within, _max AS _lsh_max, _min AS _lsh_min,
               _minhash_type(_source) AS _lsh_type,
               _lsh_record(_minhash_source(_source), json_merge_patch(
                   _options, json_object('type', _minhash_type(_source)))) AS _lsh_hashed
        FROM query_table(_tbl)
        WHERE _lsh_accepts({
            id: _lsh_text(_id), source: _lsh_text(_source), within: _lsh_text(_within),
            keep_max: _lsh_text(_max), keep_min: _lsh_text(_min)}, _options));

-- Precedence: the right table's rows first, then the keep_* columns, then the id. A row without a
-- set is its own head. Unless `within` is given, the scope's window is folded away.
CREATE OR REPLACE TEMP MACRO _lsh_number(_rows, _is_right, _right_id) AS TABLE
    SELECT * EXCLUDE (low, high),
           CASE WHEN size = 0 THEN n ELSE min(n) OVER _same_set END AS head,
           CASE WHEN size = 0 THEN 1 ELSE count(*) OVER _same_set END AS copies
    FROM (
        SELECT _lsh_id, _right_id AS right_id, _is_right AS is_right, _lsh_type,
               handle, size, low, high, length, wide,
               row_number() OVER (ORDER BY
                   _is_right DESC, _lsh_max DESC NULLS LAST, _lsh_min ASC NULLS LAST,
                   _lsh_id ASC, _right_id ASC)::INTEGER - 1 AS n,
               CASE WHEN typeof(_lsh_within) = '"NULL"' THEN 0
                    ELSE dense_rank() OVER (ORDER BY _lsh_within) END::INTEGER AS scope
        FROM query_table(_rows))
    WINDOW _same_set AS (PARTITION BY xor(low, 2 * scope::BIGINT + is_right::BIGINT), high);

-- What is wrong with a column of ids, or NULL.
CREATE OR REPLACE TEMP MACRO _lsh_id_fault(_tbl, _name, _id, _of_side) AS TABLE
    SELECT min(CASE
        WHEN _lsh_key IS NULL THEN _name || ' cannot be NULL, got NULL in ' || _lsh_count || ' rows'
        ELSE _name || ' must be unique, got ' || _lsh_key::VARCHAR || ' in ' || _lsh_count || ' rows'
        END) || '; use a key column, or number the rows with row_number() OVER ()' AS fault
    FROM (SELECT _id AS _lsh_key, count(*) AS _lsh_count FROM query_table(_tbl) WHERE _of_side GROUP BY 1)
    WHERE _lsh_key IS NULL OR _lsh_count > 1;

CREATE OR REPLACE TEMP MACRO _lsh_survey(_members, _fault, _options) AS TABLE
    WITH _lsh_sides AS (
        SELECT is_right, any_value(_lsh_type) AS type, count(*) AS total,
               count(*) FILTER (n = head AND size > 0) AS sets,
               (sum(size) FILTER (n = head))::BIGINT AS elements,
               min(length) AS shortest, max(length) AS longest, sum(wide)::BIGINT AS wide
        FROM query_table(_members) GROUP BY is_right)
    SELECT survey.*
    FROM (SELECT _lsh_inspect(list(_lsh_sides), _fault, _options) AS survey FROM _lsh_sides);

-- `slices` is 0 for a small table.
CREATE OR REPLACE TEMP MACRO _lsh_heads(_members, _fault, _options) AS TABLE
    SELECT handle, n, scope, is_right, size, copies, slices, right_rows
    FROM query_table(_members), _lsh_survey(_members, _fault, _options)
    WHERE n = head AND size > 0;

-- One list of items for each part, from rows (part, leads, item) where one row a part leads.
-- A grouped list() cannot spill. A window can; ordering its argument makes DuckDB compute each
-- frame when it is needed, and only the leader's frame holds anything.
CREATE OR REPLACE TEMP MACRO _lsh_gather(_tbl) AS TABLE
    SELECT part, items
    FROM (
        SELECT part, leads, list(item ORDER BY leads) OVER (
            PARTITION BY part ORDER BY leads DESC
            ROWS BETWEEN (NOT leads)::INTEGER FOLLOWING AND leads::INTEGER * 2147483647 FOLLOWING
        ) AS items
        FROM query_table(_tbl))
    WHERE leads;

-- Of a large table: the buckets that can hold a pair, a slice of one band's keys in each row.
CREATE OR REPLACE TEMP MACRO _lsh_shared_buckets(_rows, _sets, _options) AS TABLE
    WITH _lsh_slices AS (
        SELECT slice AS part, row_number() OVER (PARTITION BY slice) = 1 AS leads,
               {entries: entries, right_rows: right_rows} AS item
        FROM (
            SELECT right_rows, unnest(
                _lsh_keys({n: n, scope: scope, elements: elements}, slices, _options), recursive := true)
            FROM query_table(_rows) JOIN query_table(_sets) USING (handle) WHERE slices > 0))
    SELECT slice, buckets.*
    FROM (SELECT part AS slice, _lsh_buckets(items, _options) AS buckets FROM _lsh_gather('_lsh_slices'));

-- The parts that a table of routes (n, part, leads, bands) calls for.
CREATE OR REPLACE TEMP MACRO _lsh_routed_parts(_rows, _sets, _routes) AS TABLE
    WITH _lsh_routed AS (
        SELECT part, leads,
               {n: n, scope: scope, is_right: is_right, bands: bands, elements: elements} AS item
        FROM query_table(_rows)
        JOIN (FROM query_table(_routes) JOIN query_table(_sets) USING (n) WHERE slices > 0) USING (handle))
    SELECT items FROM _lsh_gather('_lsh_routed');

CREATE OR REPLACE TEMP MACRO _lsh_sizes(_sets) AS TABLE
    SELECT list({n: n, size: size}) AS sizes FROM query_table(_sets) WHERE slices > 0;

CREATE OR REPLACE TEMP MACRO _lsh_parts(_rows, _sets, _options) AS TABLE
    WITH _lsh_routes AS (
        SELECT unnest(_lsh_route_buckets(found, sizes, _options), recursive := true)
        FROM (SELECT list(_slice) AS found FROM _lsh_shared_buckets(_rows, _sets, _options) AS _slice),
             _lsh_sizes(_sets)
        WHERE found IS NOT NULL)
    SELECT list({n: n, scope: scope, is_right: is_right, bands: NULL::UTINYINT[], elements: elements})
        AS items
    FROM query_table(_rows) JOIN query_table(_sets) USING (handle) WHERE slices = 0 HAVING count(*) > 1
    UNION ALL
    FROM _lsh_routed_parts(_rows, _sets, '_lsh_routes');

-- Matches (a, b, similarity) between heads, b before a. functions/parts.py lists the questions.
-- A part with very many matches gives them a page at a time, so that they can stream or spill.
CREATE OR REPLACE TEMP MACRO _lsh_matches(_rows, _sets, _question, _options) AS TABLE
    WITH RECURSIVE _lsh_pages AS (
        SELECT _lsh_search(items, NULL::INTEGER[], _question, _options) AS page
        FROM _lsh_parts(_rows, _sets, _options)
        UNION ALL
        SELECT _lsh_search(page.members, page.cursors, _question, _options)
        FROM _lsh_pages WHERE len(page.cursors) > 0)
    SELECT unnest(page.matches, recursive := true) FROM _lsh_pages;
