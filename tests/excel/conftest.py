import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

collect_ignore = ["over_com.py"]  # a program for Windows, which the search for doctests would import


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home folder, so that no test touches the user's own add-in."""
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setattr(Path, "home", lambda: folder)
    monkeypatch.setenv("APPDATA", str(folder / "AppData"))
    return folder


@pytest.fixture
def excel(home, monkeypatch):
    """Excel for Windows, in memory, with the add-in installed."""
    from demandsheet.excel import dialects, installation
    from tests.excel.in_memory import InMemoryExcel

    monkeypatch.setattr(dialects, "ON_MAC", False)
    installation.settings_file().parent.mkdir()
    installation.settings_file().write_bytes(f'"INTERPRETER_WIN","{sys.executable}"\r\n'.encode())
    excel = InMemoryExcel(home)
    monkeypatch.setattr("xlwings.main.apps", SimpleNamespace(active=excel.app))
    monkeypatch.setattr("xlwings.apps", SimpleNamespace(active=excel.app))
    return excel
