"""The manual's examples run, page by page and in order, and its links and tables match the code."""

import re
import shlex
from pathlib import Path

import pytest

from demandsheet.cli.app import main
from demandsheet.core.settings import Settings
from demandsheet.ingest import sample
from demandsheet.io.output import write_table

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^ *```(console|python)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


def run_command(line):
    words = [
        match
        for word in shlex.split(line, comments=True)
        for match in (sorted(map(str, Path().glob(word))) if "*" in word else [word])
    ]
    with pytest.raises(SystemExit) as ended:
        main(words)
    assert ended.value.code == 0, line


@pytest.mark.parametrize("page", [page for page in PAGES if EXAMPLE.search(text_of(page))], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("sales", "items", "orders", "events", "outcomes", "stock"):
        write_table(getattr(sample, name)(), tmp_path / f"{name}.csv")
    names = {}
    for kind, example in EXAMPLE.findall(text_of(page)):
        if kind == "python":
            exec(example, names)
        else:
            for line in re.findall(r"^ *\$ demandsheet (.*)", example.replace("\\\n", " "), re.MULTILINE):
                run_command(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", text_of(linked), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_every_setting_is_in_the_reference():
    reference = text_of(ROOT / "docs" / "commands.md")
    assert [each.flag for each in Settings.declared().values() if f"`{each.flag}`" not in reference] == []
