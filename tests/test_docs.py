import pkgutil
import re
import shlex

import pytest
import typer

from cscl.assets import RESULTS
from cscl.cli import app
from cscl.gallery import Sources
from scripts import doc_tables
from scripts.write_docs import BLOCK, PAGES, ROOT, rewritten

TEXTS = {
    page.relative_to(ROOT).as_posix(): page.read_text("utf-8")
    for page in (*PAGES, ROOT / "figures" / "README.md")
}
EXAMPLES = {
    f"{page}-{index}": code
    for page, text in TEXTS.items()
    for index, code in enumerate(re.findall(r"(?s)```python\n(.*?)```", text))
}
each_page = pytest.mark.parametrize("page", TEXTS)


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(EXAMPLES[name], {})


def test_every_command_shown_exists_and_has_the_options_shown():
    shown = [
        x for text in TEXTS.values() for x in re.findall(r"(?m)(?:^|`|-m )cscl ([^`#\n]+)", text)
    ]
    assert len(shown) > 50
    for line in shown:
        command, words = typer.main.get_command(app), shlex.split(line)
        while words and hasattr(command, "commands") and words[0] not in ("COMMAND", "--help"):
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in option.opts + option.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= known | {"--help"}, line


@each_page
def test_links_and_dotted_names_lead_somewhere(page):
    for target, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", TEXTS[page]):
        file = (ROOT / page).parent / target if target else ROOT / page
        assert file.exists()
        if section:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text("utf-8").lower())
            assert section in [re.sub(r"[^\w -]", "", x).replace(" ", "-") for x in headings]
    for name in re.findall(r"`(cscl(?:\.\w+)+)`", TEXTS[page]):
        pkgutil.resolve_name(name)


@each_page
def test_numbers_agree_with_the_stored_results(page):
    assert TEXTS[page] == rewritten(TEXTS[page]), "Run make docs."
    prose = re.sub(r"!\[.*\]", "", TEXTS[page])  # a figure's description is written with it
    prose = " ".join(BLOCK.sub("", prose).split())
    for phrase in doc_tables.quotations().get(page, ()):
        assert phrase in prose
        prose = prose.replace(phrase, "")
    assert re.findall(r".{0,30}±.{0,10}", prose) == []


def test_the_results_page_reports_every_stored_result(monkeypatch):
    read, original = {"ablate-speed"}, Sources.__getitem__  # Table 4 stands in figures/
    monkeypatch.setattr(Sources, "__getitem__", lambda s, name: read.add(name) or original(s, name))
    rewritten(TEXTS["docs/results.md"])
    doc_tables.quotations()
    assert read == {path.stem for path in RESULTS.iterdir()}
