"""The manual's examples run, and it lists what the catalogue lists."""

import re

import pytest
from pages import ROOT, run_page

RUN_ELSEWHERE = {"hosts.md", "spark.md"}
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if p.name not in RUN_ELSEWHERE], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path):
    run_page(page, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]


def test_the_catalogue_and_the_reference_agree(con):
    catalogue = con.execute("""
        SELECT function_name, parameters, comment FROM duckdb_functions()
        WHERE database_name = 'temp' AND function_name[1] <> '_'""").fetchall()
    page = (ROOT / "docs/reference.md").read_text("utf-8")
    entries = dict(re.findall(r"^\| `(\w+)\((.*?)\)` \|", page, re.M))
    assert sorted(entries) == sorted(name for name, *_ in catalogue)
    options = set(re.findall(r"`(\w+)`", "".join(re.findall(r"^\| ([^|(]*) \|", page, re.M))))
    con.execute("CREATE TABLE docs AS SELECT i AS id, 'a b c' AS body FROM range(2) AS t(i)")
    for name, parameters, comment in catalogue:
        listed = entries[name].split(", ")
        assert parameters[: len(listed)] == listed
        assert set(parameters[len(listed) :]) <= options
        description, example = comment.split("\nExample: ")
        assert description.endswith(".")
        assert f"{name}(" in example
        assert con.execute(example).fetchall()
