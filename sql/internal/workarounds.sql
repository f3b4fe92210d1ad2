-- What rests on behaviour that DuckDB does not document. tests/test_workarounds.py has a test for
-- each, which fails when that behaviour changes.

-- Among a function's arguments, alias(x) gives the text of the caller's expression. _lsh_unquoted
-- and _minhash_column_bytes rest on that.

-- DuckDB chooses an overload before it knows the type of an aggregate, a window, an outer column or
-- a macro's parameter. Only such an argument fits the first overload here. As the parameter of a
-- lambda it then has a type, for the price of a copy.
CREATE OR REPLACE TEMP MACRO _minhash_resolved
    (_type INTEGER[], _function, _x) AS
        list_transform([_x], lambda _known: _minhash_carried(_function, _known))[1],
    (_type, _function, _x) AS _minhash_carried(_function, CASE WHEN true THEN _x END);

CREATE OR REPLACE TEMP MACRO _minhash_source(_function, _x) AS
    _minhash_resolved(typeof(_x), _function, _x);

-- Only a plain column is measured: any other expression would be evaluated twice.
CREATE OR REPLACE TEMP MACRO _minhash_column_bytes(_x) AS
    CASE WHEN alias(_x) SIMILAR TO '(\w+|"[^"]*"|\.)+' THEN _minhash_bytes(_x) END;

-- Arrow takes 2 GB of text in one call, and DuckDB calls with up to 2,048 rows whatever their size.
-- A lambda is called with up to 2,048 list elements, so padding a long text with NULLs makes it
-- share its call with fewer others.
CREATE OR REPLACE TEMP MACRO _minhash_padded(_x, _bytes, _null) AS
    list_resize([_x], _bytes // 500000, _null);

-- Whether a row's id is missing from a table of ids. An anti join's sides may be swapped, and then
-- the whole of the user's table would be hashed. A mark join's never are.
CREATE OR REPLACE TEMP MACRO _lsh_is_not_in(_id, _ids) AS
    (_id IN (FROM query_table(_ids))) IS NOT TRUE;

-- The text of a query that reads a table, view, CTE or file. query_table() drops the schema 'main'
-- from a name. What is no name of up to three parts is a path, and either is quoted here, so that
-- it is never read as SQL.
CREATE OR REPLACE TEMP MACRO _lsh_from(_name) AS 'FROM ' || CASE
    WHEN regexp_full_match(_name || '.', $$(("([^"]|"")+"|[^."/\\]+)\.){1,3}$$)
    THEN regexp_replace(_name, $$"((?:[^"]|"")+)"|([^."]+)$$, '"\1\2"', 'g')
    ELSE '''' || replace(_name, '''', '''''') || '''' END;

-- A new job. In a correlated subquery, DuckDB would run a volatile function, and so the whole
-- search, once for each outer row. So none of ours is volatile, and two things stand in for that:
-- a column among the arguments stops the call from being folded into a constant, and a ticket,
-- which is folded, stops two calls with equal options from being merged.
CREATE OR REPLACE TEMP MACRO _lsh_new_job(_function, _call) AS TABLE
    SELECT _lsh_begin(_lsh_once, _lsh_ticket(0), _call, json_object('function', _function)) AS job
    FROM range(1) AS _once(_lsh_once);

-- A job that has finished its search. DuckDB hears an interrupt only between two calls of a UDF, so
-- a long search asks for many more calls, each on 2,048 numbers.
CREATE OR REPLACE TEMP MACRO _lsh_searched(_started) AS TABLE
    SELECT max(_lsh_step(job, step)) AS job
    FROM (SELECT job, unnest(range(steps)) AS step FROM query_table(_started));

-- An optional argument, with a type of its own if it was left out, so that a later stage can tell.
-- DuckDB does not fold typeof() of a bare NULL.
CREATE OR REPLACE TEMP MACRO _lsh_optional(_x) AS replace_type(_x, NULL, NULL::ENUM('absent'));
CREATE OR REPLACE TEMP MACRO _lsh_is_absent(_x) AS typeof(_x) = $$ENUM('absent')$$;

-- A job's slots, which DuckDB takes for many. It expects one row of an unnest, and would hash all
-- the pairs of a join to look up their ids, rather than the ids. The added rows never exist.
CREATE OR REPLACE TEMP MACRO _lsh_many(_slots) AS TABLE
    FROM query_table(_slots)
    UNION ALL
    SELECT job, 0 FROM (SELECT 1 FROM _lsh_names UNION ALL SELECT 1), range(1000), _lsh_job
    WHERE job < 0;
