"""A dbt-duckdb plugin. In a profile: `plugins: [{module: duckdb_minhash.dbt}]`."""

from typing import Any

from dbt.adapters.duckdb.plugins import BasePlugin

from .plugin import register


class Plugin(BasePlugin):
    def configure_connection(self, conn: Any) -> None:
        register(conn)

    def configure_cursor(self, cursor: Any) -> None:
        """Models run on cursors, which do not see the connection's temporary macros."""
        register(cursor)
