"""The built files match their sources, and are what their formats say they should be."""

import re
import zipfile
from io import BytesIO

import openpyxl
import pytest
from lxml import etree
from pyopenvba.interpreter import parse_module
from pyopenvba.interpreter._preprocess import strip_directives
from pyvbaanalysis import ConditionalCompilationEnvironment, analyze_office_file

from addin import xlwings_class
from addin.build import BUILDERS
from addin.container import parts_of
from addin.xlam import ribbon_buttons, source
from demandsheet.excel.buttons import BUTTONS
from demandsheet.excel.installation import ADDIN, BUTTON_TEMPLATE, TOUR
from tests.excel.emulator import vba_sources

STALE = "Out of date. Run: python -m addin.build"
CUSTOM_UI = "{http://schemas.microsoft.com/office/2009/07/customui}"


@pytest.fixture(params=[ADDIN, BUTTON_TEMPLATE], ids=lambda path: path.suffix)
def macros(request, tmp_path):
    """Each file with VBA, under an ending that the analyser takes."""
    copy = tmp_path / request.param.name.replace(".xltm", ".xlsm")
    copy.write_bytes(request.param.read_bytes())
    return copy


@pytest.mark.parametrize("path", [path for path in BUILDERS if path != TOUR], ids=lambda path: path.name)
def test_built_file_matches_its_sources(path):
    built, committed = BUILDERS[path](), path.read_bytes()
    if zipfile.is_zipfile(path):  # by part, since versions of zlib pack differently
        built, committed = parts_of(built), parts_of(committed)
        differing = [name for name in built | committed if built.get(name) != committed.get(name)]
        assert not differing, STALE
    else:
        assert built.splitlines() == committed.splitlines(), STALE


def test_tour_matches_its_sources():
    """Saved results may differ in the last digit between processors."""
    built = BUILDERS[TOUR]()
    parts = [parts_of(content) for content in (built, TOUR.read_bytes())]
    shapes = [{name: re.sub(rb"<v>[^<]*</v>", b"", xml) for name, xml in each.items()} for each in parts]
    assert shapes[0].keys() == shapes[1].keys(), STALE
    assert not [name for name in shapes[0] if shapes[0][name] != shapes[1][name]], STALE
    books = [openpyxl.load_workbook(file, data_only=True) for file in (BytesIO(built), TOUR)]
    new, saved = ([cell for sheet in book for row in sheet.values for cell in row] for book in books)
    for ours, theirs in zip(new, saved, strict=True):
        assert theirs == (pytest.approx(ours, rel=2e-3, abs=2e-3) if isinstance(ours, float | int) else ours), STALE


def test_two_builds_are_the_same_bytes():
    assert BUILDERS[ADDIN]() == BUILDERS[ADDIN]()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_second_reader_finds_the_same_vba():
    from oletools.olevba import VBA_Parser

    found = {name: code for *_, name, code in VBA_Parser(str(ADDIN)).extract_macros()}
    for name in ("Bridge.cls", "Ribbon.bas"):
        body = re.sub(r"Attribute .*\n", "", source(name))
        assert body in found[name].replace("\r\n", "\n")
    assert "xlwings is distributed under a BSD 3-clause license" in found["Xlwings.cls"]


@pytest.mark.parametrize(("path", "kind"), [(ADDIN, "addin"), (BUTTON_TEMPLATE, "template")])
def test_content_type_names_the_kind_of_file(path, kind):
    types = etree.fromstring(parts_of(path.read_bytes())["[Content_Types].xml"])
    (workbook,) = types.iterfind("*[@PartName='/xl/workbook.xml']")
    assert workbook.get("ContentType") == f"application/vnd.ms-excel.{kind}.macroEnabled.main+xml"


@pytest.mark.parametrize("mac", [False, True], ids=["windows", "mac"])
def test_vba_parses_and_passes_analysis(macros, mac):
    constants = {"Mac": mac, "Win64": not mac, "VBA7": True}
    sources = vba_sources(macros)
    for name, (kind, code) in sources.items():
        parse_module(strip_directives(code, constants=constants), name=name, kind=kind)
    found = analyze_office_file(
        macros, conditional_compilation=ConditionalCompilationEnvironment(compiler_constants=constants)
    )
    assert {"Bridge", "Xlwings"} <= found.keys()
    # xlwings' own code draws remarks on its style, and an empty sheet's module lacks Option Explicit.
    ours = {"Bridge", "Ribbon", "Functions", "Buttons"}
    faults = [
        (name, each.code, each.message)
        for name, diagnostics in found.items()
        for each in diagnostics
        if name in ours or each.severity.value == "error"
        if "'AppleScriptTask'" not in each.message  # part of VBA on a Mac, but unknown to the analyser
    ]
    assert faults == []


def test_no_directive_negates_a_compiler_constant(macros):
    """In Excel a true one is 1, and Not 1 is true too. The emulator does not show that."""
    assert not [name for name, (_, code) in vba_sources(macros).items() if re.search(r"#\w*If .*\bNot\b", code)]


def test_a_workbook_can_call_nothing_that_takes_a_command_or_a_path(macros):
    """A cell can call any function of a standard module, private or not, and a shape any Sub."""
    for kind, code in vba_sources(macros).values():
        if kind == "standard":
            for name, parameters in re.findall(r"(?m)^(?:\w+ )?(?:Sub|Function) (\w+)\((.*)\)", code):
                assert name.startswith("DS_") or parameters in (
                    "",
                    "control As IRibbonControl",
                    "ribbonUI As IRibbonUI",
                )


def test_build_stops_when_a_patch_no_longer_fits(monkeypatch):
    monkeypatch.setattr(xlwings_class, "PATCHES", [xlwings_class.Patch("Rename", "no such text", "")])
    with pytest.raises(ValueError, match="Has xlwings changed"):
        xlwings_class.xlwings_class()


def test_ribbon_follows_the_custom_ui_schema():
    """Nesting, attributes and limits as in Microsoft's customui14.xsd, for the elements that we use."""
    parts = parts_of(ADDIN.read_bytes())
    kind = "http://schemas.microsoft.com/office/2007/relationships/ui/extensibility"
    (link,) = etree.fromstring(parts["_rels/.rels"]).iterfind(f"*[@Type='{kind}']")
    ribbon = etree.fromstring(parts[link.get("Target")])
    nesting = ["customUI", "ribbon", "tabs", "tab", "group", "button"]
    allowed = {
        "customUI": {"onLoad"},
        "tab": {"id", "label", "keytip"},
        "group": {"id", "label"},
        "button": {"id", "label", "keytip", "size", "imageMso", "onAction", "supertip"},
    }
    for element in ribbon.iter(etree.Element):
        name = nesting[len(list(element.iterancestors()))]
        assert element.tag == CUSTOM_UI + name
        assert set(element.attrib) == allowed.get(name, set())
        assert all(1 <= len(value) <= 1024 for value in element.attrib.values())
        assert element.get("size", "normal") in ("normal", "large")
        assert re.fullmatch(r"\S{1,3}", element.get("keytip", "K"))
        assert all(re.fullmatch(r"[A-Za-z_][\w.-]*", element.get(name, "x")) for name in ("id", "imageMso"))
    for unique in ("id", "keytip"):
        values = ribbon.xpath(f"//@{unique}")
        assert len(values) == len(set(values))
    assert f"Public Sub {ribbon.get('onLoad')}(ribbonUI As IRibbonUI)" in vba_sources(ADDIN)["Ribbon"][1]
    for action in ribbon.xpath("//@onAction"):
        assert f"Public Sub {action}(control As IRibbonControl)" in vba_sources(ADDIN)["Ribbon"][1]


def test_ribbon_has_the_products_buttons():
    labels = "New plan,Refresh,Forecast selection,Fill gaps,Compare models,Backorders,Split,Merge,Self-test,Help"
    assert {button.label for button in ribbon_buttons()} == set(labels.split(","))
    assert {button.name for button in ribbon_buttons()} == set(BUTTONS)
