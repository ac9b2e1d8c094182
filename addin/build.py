"""Builds the add-in and all that follows from it. From the repository's root: python -m addin.build"""

from pathlib import Path

from addin.wrappers import reference_page
from addin.xlam import build_addin, source
from addin.xlwings_class import licence_notice
from demandsheet.excel.installation import ADDIN, BUILT, BUTTON_TEMPLATE, TOUR
from templates.tour import build_tour
from templates.with_buttons import build_button_template

BUILDERS = {
    ADDIN: build_addin,
    BUTTON_TEMPLATE: build_button_template,
    TOUR: build_tour,
    BUILT / "xlwings-licence.txt": lambda: licence_notice().encode(),
    Path(__file__).parents[1] / "docs" / "functions.md": lambda: reference_page(source("reference.md")).encode(),
}

if __name__ == "__main__":
    for path, build in BUILDERS.items():
        path.write_bytes(build())
