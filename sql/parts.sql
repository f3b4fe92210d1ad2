-- From distinct sets to matches. The sets are gathered into parts that fit in memory, and a kernel
-- searches each. A small table is one part. A large one is divided by a pass over its band keys,
-- which also leaves out the rows that share a bucket with no other.

-- One list of items for each part, from rows (part, leads, item) where one row a part leads.
-- A grouped list() cannot spill. A window can; ordering its argument makes DuckDB compute each
-- frame when it is needed, and only the leader's frame holds anything.
CREATE OR REPLACE TEMP MACRO _lsh_gather(_tbl) AS TABLE
    SELECT part, items
    FROM (
        SELECT part, leads, list(item ORDER BY leads ASC) OVER (
            PARTITION BY part ORDER BY leads DESC
            ROWS BETWEEN (NOT leads)::INTEGER FOLLOWING AND leads::INTEGER * 2147483647 FOLLOWING
        ) AS items
        FROM query_table(_tbl))
    WHERE leads;

-- Of a large table: the buckets that can hold a pair, a slice of one band's keys in each row.
CREATE OR REPLACE TEMP MACRO _lsh_shared_buckets(_rows, _sets, _options) AS TABLE
    WITH _lsh_slices AS (
        SELECT slice AS part, leads, {entries: entries, right_rows: right_rows} AS item
        FROM (
            SELECT right_rows, unnest(
                _lsh_keys({n: n, scope: scope, elements: elements}, slices, first_set, _options),
                recursive := true)
            FROM query_table(_rows) JOIN query_table(_sets) USING (handle) WHERE slices > 0))
    SELECT slice, buckets.*
    FROM (
        SELECT part AS slice, _lsh_buckets(items, _options) AS buckets
        FROM _lsh_gather('_lsh_slices'));

CREATE OR REPLACE TEMP MACRO _lsh_item(_n, _scope, _is_right, _bands, _elements) AS {
    n: _n, scope: _scope, is_right: _is_right::UTINYINT,
    bands: _bands::UTINYINT[], elements: _elements
};

-- The parts that a table of routes (n, part, leads, bands) calls for.
CREATE OR REPLACE TEMP MACRO _lsh_routed_parts(_rows, _sets, _routes) AS TABLE
    WITH _lsh_routed AS (
        SELECT part, leads, _lsh_item(n, scope, is_right, bands, elements) AS item
        FROM query_table(_rows)
        JOIN (FROM query_table(_routes) JOIN query_table(_sets) USING (n) WHERE slices > 0)
        USING (handle))
    SELECT items FROM _lsh_gather('_lsh_routed');

CREATE OR REPLACE TEMP MACRO _lsh_sizes(_sets) AS TABLE
    SELECT list({n: n, size: size}) AS sizes FROM query_table(_sets) WHERE slices > 0;

-- Matches (a, b, similarity) between heads, b before a. functions/parts.py lists the questions.
-- A part gives them a page at a time, so that they can stream or spill and Ctrl-C is heard.
CREATE OR REPLACE TEMP MACRO _lsh_searched(_parts, _question, _options) AS TABLE
    WITH RECURSIVE _lsh_pages AS (
        SELECT _lsh_search(items, NULL::INTEGER[], _question, _options) AS page
        FROM query_table(_parts)
        UNION ALL
        SELECT _lsh_search(page.members, page.cursors, _question, _options)
        FROM _lsh_pages WHERE len(page.cursors) > 0)
    SELECT unnest(page.matches, recursive := true) FROM _lsh_pages;

CREATE OR REPLACE TEMP MACRO _lsh_matches(_rows, _sets, _question, _options) AS TABLE
    WITH _lsh_routes AS (
        SELECT unnest(_lsh_route_buckets(found, sizes, _options), recursive := true)
        FROM (SELECT list(_slice) AS found
              FROM _lsh_shared_buckets(_rows, _sets, _options) AS _slice),
             _lsh_sizes(_sets)
        WHERE found IS NOT NULL),
    _lsh_parts AS (
        SELECT list(_lsh_item(n, scope, is_right, NULL, elements)) AS items
        FROM query_table(_rows) JOIN query_table(_sets) USING (handle)
        WHERE slices = 0 HAVING count(*) > 1
        UNION ALL
        FROM _lsh_routed_parts(_rows, _sets, '_lsh_routes'))
    FROM _lsh_searched('_lsh_parts', _question, _options);
