"""The commands that list what they find: pairs, duplicates, clusters, profile, link and nearest."""

from ..files.staging import StagedFiles
from ..queries import calls
from . import inputs
from .dropping import duplicates
from .output import Output
from .session import Session
from .summary import counted, rule, summary


def _search(session: Session, tables: list[StagedFiles], output: Output) -> str:
    """Write the result, and return the summary's last part."""
    given, options, workspace = session.given, session.options, session.workspace
    table, second = tables[0], tables[-1]

    def write_and_count(select: str, condition: str) -> int:
        found = workspace.create("TABLE", select)
        output.write(f"FROM {found}")
        return workspace.row(f"SELECT count(*) FROM {found} WHERE {condition}")[0]

    match given.command:
        case "pairs":
            return counted(output.write(calls.pairs(table, options, given.with_text)), "pair")
        case "duplicates":
            return f"{output.write(duplicates(session, tables)):,} to drop {rule(session, table)}"
        case "clusters":
            count = write_and_count(calls.clusters(table, options), "id = cluster AND size > 1")
            return f"{counted(count, 'cluster')} of two or more"
        case "link":
            links = calls.link(table, second, options, given.with_text)
            return counted(write_and_count(links, "similarity IS NOT NULL"), "link")
        case "nearest" if given.second:
            found = calls.nearest(table, second, options, given.with_text)
            return counted(output.write(found), "pair")
        case "nearest":
            return counted(output.write(calls.neighbors(table, options, given.with_text)), "pair")
    output.write(calls.profile(table, options, given.sample))
    return ""


def search(session: Session) -> str | None:
    output = session.output(session.given.output, session.given.to)
    found = inputs.find(session)
    output.check_is_not(path for files in found for path in files.paths)
    tables = inputs.stage(session, found)
    with inputs.searching(session, tables):
        return summary(session, tables, _search(session, tables, output))
