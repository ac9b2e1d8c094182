"""`addin install`, `remove`, `status` and `doctor`."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from demandsheet.cli.app import main
from demandsheet.excel import diagnosis, installation
from demandsheet.excel.installation import ADDIN


@pytest.fixture
def run(home, capsys, monkeypatch):
    """Gives the exit status and all that was printed. Planning the sample is left to one test."""
    monkeypatch.setattr(diagnosis, "_plan_sample", lambda: 1)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return ended.value.code, "".join(capsys.readouterr())

    return run


def pretend(monkeypatch, platform, executable=sys.executable):
    monkeypatch.setattr(installation, "sys", SimpleNamespace(platform=platform, executable=executable))


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_install_status_and_remove(run, home):
    folder = home / "my add-ins"
    assert "Not installed" in run("addin", "status")[1]
    for _ in range(2):
        assert run("addin", "install", "--to", folder)[0] == 0
    assert (folder / "demandsheet.xlam").read_bytes() == ADDIN.read_bytes()
    status, said = run("addin", "status")
    assert status == 0
    assert str(folder) in said
    assert sys.executable in said
    (folder / "theirs.xlam").touch()
    assert run("addin", "remove")[0] == 0
    assert files_in(home) == ["my add-ins/theirs.xlam"]
    assert run("addin", "remove") == (0, "The add-in is not installed.\n")


def test_on_windows_it_goes_to_xlstart_with_settings_that_vba_reads(home, monkeypatch):
    pretend(monkeypatch, "win32", "C:\\Users\\A B\\env\\Scripts\\python.exe")
    installation.install()
    assert files_in(home) == [".demandsheet/demandsheet.conf", "AppData/Microsoft/Excel/XLSTART/demandsheet.xlam"]
    first_line = b'"INTERPRETER_WIN","C:\\Users\\A B\\env\\Scripts\\python.exe"\r\n'
    assert installation.settings_file().read_bytes().startswith(first_line)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_on_a_mac_the_script_finds_the_interpreter(home, monkeypatch):
    pretend(monkeypatch, "darwin", "/Users/a b/env/bin/python")
    installation.install()
    assert files_in(home / "Library") == [
        "Application Scripts/com.microsoft.Excel/demandsheet.applescript",
        "Group Containers/UBF8T346G9.Office/User Content.localized/Startup.localized/Excel/demandsheet.xlam",
    ]
    line = installation.mac_script().read_text().partition('do shell script "')[2].partition('"\n')[0]
    found = subprocess.check_output(["/bin/sh", "-c", line.replace('\\"', '"')], env={"HOME": str(home)}, text=True)
    assert found == "/Users/a b/env/bin/python\n"
    installation.remove()
    assert files_in(home) == []


def test_where_excel_does_not_run_a_folder_is_needed(run, home, monkeypatch):
    pretend(monkeypatch, "linux")
    status, said = run("addin", "install")
    assert (status, files_in(home)) == (2, [])
    assert "--to FOLDER" in said


def test_installing_elsewhere_leaves_one_copy(home):
    installation.install(home / "first")
    installation.install(home / "second")
    assert [path.parent.name for path in home.rglob("*.xlam")] == ["second"]


def test_a_file_that_excel_holds_open_is_explained(run, home, monkeypatch):
    (home / "demandsheet.xlam").write_bytes(b"an older version")

    def refuse(self, target):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(Path, "replace", refuse)
    status, said = run("addin", "install", "--to", home)
    assert (status, files_in(home)) == (2, ["demandsheet.xlam"])
    assert "Close Excel" in said


@pytest.mark.parametrize("command", [("doctor",), ("addin", "status")])
def test_a_stale_or_lost_add_in_is_reported(run, home, command):
    addin = installation.install(home).addin
    addin.write_bytes(b"an older version")
    status, said = run(*command)
    assert status == 1
    assert "is not this version's" in said
    addin.unlink()
    assert "is gone. Run: demandsheet addin install" in run(*command)[1]


def test_doctor_plans_the_sample_and_needs_no_add_in(home, capsys):
    with pytest.raises(SystemExit) as ended:
        main(["doctor"])
    assert ended.value.code == 0
    assert "ok     Planning: Planned 72 sample items." in capsys.readouterr().out


def test_the_commands_do_not_load_xlwings():
    code = "import sys, demandsheet.excel.diagnosis; print({'xlwings', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
