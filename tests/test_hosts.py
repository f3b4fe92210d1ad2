"""The examples of docs/hosts.md, each in its real host. A host that is not installed is skipped."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys

import duckdb
import pytest
from pages import ROOT

OFFLINE = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DBT_VERSION_CHECK": "false",
    "PLOOMBER_STATS_ENABLED": "false",
    "PLOOMBER_VERSION_CHECK_DISABLED": "true",
    "MARIMO_SKIP_UPDATE_CHECK": "1",
}


def examples(heading):
    page = (ROOT / "docs/hosts.md").read_text("utf-8")
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"^```\w+\n(.*?)^```", section, re.M | re.S)


@pytest.fixture
def python(tmp_path):
    """Run Python in a process of its own, as hosts keep global state, with a scratch home."""
    shutil.copytree(ROOT / "docs/examples", tmp_path / "docs/examples")

    def run(needs, *arguments):
        for module in needs.split():
            if importlib.util.find_spec(module) is None:  # importing it would start its telemetry
                pytest.skip(f"{module} is not installed")
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env={**os.environ, **OFFLINE, "HOME": str(tmp_path)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_jupysql_runs_a_macro(python, tmp_path):
    (code,) = examples("Jupyter with JupySQL")
    (tmp_path / "cell.ipy").write_text(code + "print('pairs:', len(list(found)))\n")
    assert "pairs: 3" in python("sql IPython duckdb_engine", "-m", "IPython", "cell.ipy")


def test_marimo_runs_a_macro_and_shows_a_review(python, tmp_path):
    (code,) = examples("marimo")
    code += "shown = duckdb_minhash.review('docs/examples/notices.csv', 'body')\n"
    code += "print('pairs:', len(found), 'mark' in mo.as_html(shown).text)\n"
    cell = "".join(f"    {line}\n" for line in code.splitlines())
    app = f"import marimo\napp = marimo.App()\n@app.cell\ndef _():\n{cell}    return\napp.run()\n"
    (tmp_path / "app.py").write_text(app)
    assert "pairs: 3 True" in python("marimo sqlglot", "app.py")


def test_sqlalchemy_runs_a_macro(python):
    (code,) = examples("SQLAlchemy")
    assert "pairs: 3" in python("duckdb_engine", "-c", code + "print('pairs:', len(found))")


def test_ibis_runs_a_macro_and_a_function(python):
    (code,) = examples("Ibis")
    code += "print('pairs:', len(found), 'nearest:', scores.idxmax())"
    assert "pairs: 3 nearest: 7" in python("ibis", "-c", code)


def test_dbt_builds_a_model(python, tmp_path):
    profile, model = examples("dbt")
    (tmp_path / "profiles.yml").write_text(profile)
    project = "name: town\nprofile: notices\nseed-paths: [docs/examples]\n"
    (tmp_path / "dbt_project.yml").write_text(project)
    (tmp_path / "models").mkdir()
    (tmp_path / "models/clean.sql").write_text(model)
    python("dbt", "-c", "from dbt.cli.main import cli; cli()", "build", "--threads", "2")
    with duckdb.connect(str(tmp_path / "notices.duckdb"), read_only=True) as con:
        assert con.sql("SELECT list(id ORDER BY id) FROM clean").fetchall() == [
            ([1, 3, 4, 5, 6, 7, 8],)
        ]
