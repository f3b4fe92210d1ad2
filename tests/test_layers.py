"""Imports point one way."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import duckdb_minhash

LAYERS = [
    {"errors", "defaults"},
    {"kernels", "atomic"},
    {"columns"},
    {"joins"},
    {"udfs", "spark", "index"},
    {"plugin"},
    {"queries", "dbt"},
    {"files"},
    {"frames"},
    {"cli"},
]
HEIGHT = {name: height for height, layer in enumerate(LAYERS) for name in layer}
NEVER = {
    "kernels": {"pyarrow", "duckdb"},
    "columns": {"duckdb"},
    "joins": {"duckdb", "pyspark"},
    "spark": {"duckdb", "udfs"},
}


def imports(path, package):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_no_module_imports_one_above_it():
    root = Path(duckdb_minhash.__file__).parent
    for path in set(root.rglob("*.py")) - {root / "__init__.py"}:
        parts = path.relative_to(root).with_suffix("").parts
        for name in imports(path, ".".join([root.name, *parts[:-1]])):
            target = name.removeprefix(f"{root.name}.").split(".")[0]
            assert target not in NEVER.get(parts[0], ()), (path, name)
            if name.startswith(root.name) and target != parts[0]:
                assert HEIGHT[target] < HEIGHT[parts[0]], (path, name)
