"""Rewrite each table that the README and the docs draw from stored results.

Usage: python -m scripts.write_docs

A table stands between `<!-- table: NAME -->` and `<!-- end -->`. NAME is a function of doc_tables,
or `speed TABLE`.
"""

import re
from pathlib import Path

from scripts import doc_tables, speed_tables

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?s)<!-- table: (.*?) -->\n.*?<!-- end -->")


def rewritten(text: str) -> str:
    return BLOCK.sub(
        lambda found: f"<!-- table: {found[1]} -->\n{_table(found[1])}\n<!-- end -->", text
    )


def _table(name: str) -> str:
    match name.split():
        case ["speed", "headline"]:
            header, *rows = speed_tables.headline()
        case ["speed", table]:
            header, *rows = speed_tables.table(table)
        case _:
            header, *rows = getattr(doc_tables, name)()
    lines = ["| " + " | ".join(map(str, row)) + " |\n" for row in (header, *rows)]
    return "".join(["\n", lines[0], "|---" * len(header) + "|\n", *lines[1:]])


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(rewritten(page.read_text("utf-8")), "utf-8")
