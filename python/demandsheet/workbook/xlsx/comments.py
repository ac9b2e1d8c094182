"""A sheet's comments. Up to three parts name the cell of each: its text, its box, and its thread of replies."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from demandsheet.workbook.book import Cell
from demandsheet.workbook.formulas import address, corners
from demandsheet.workbook.xlsx.package import Element, Package

# The boxes are VML, which Excel does not always write as well-formed XML.
_BOX = re.compile(r"""<(?:\w+:)?ClientData\s+ObjectType=["']Note["'].*?</(?:\w+:)?ClientData>""", re.DOTALL)
_PLACE = re.compile(r"(<(?:\w+:)?(Row|Column|Anchor)>)([^<]*)")


class Move(NamedTuple):
    to: Cell
    postscript: str = ""  # what the comment was about, where its new cell no longer shows that


def commented_cells(package: Package, sheet_part: str) -> list[Cell]:
    texts = (package.tree(link.part) for link in package.relations(sheet_part, "comments"))
    return [corners(comment.get("ref"))[0] for root in texts for comment in root.iter("{*}comment")]


def words_on(package: Package, sheet_part: str) -> list[tuple[Cell, str]]:
    """What the sheet's comments and text boxes say, and where its pictures are."""

    def found(kind: str, *tags: str) -> list[Element]:
        return [each for link in package.relations(sheet_part, kind) for each in package.tree(link.part).iter(*tags)]

    def text(element: Element, *tags: str) -> str:
        return "".join(run.text or "" for run in element.iter(*tags))

    # A thread also has a plain comment, which repeats it for older programs.
    threads = [
        (each.get("ref", "A1"), text(each, "{*}text")) for each in found("threadedComment", "{*}threadedComment")
    ]
    plain = [(each.get("ref"), text(each, "{*}t")) for each in found("comments", "{*}comment")]
    threaded = {ref for ref, _ in threads}
    words = [(corners(ref)[0], said) for ref, said in threads + [each for each in plain if each[0] not in threaded]]
    for box in found("drawing", "{*}twoCellAnchor", "{*}oneCellAnchor", "{*}absoluteAnchor"):
        cell = Cell(*(int(box.findtext(f"{{*}}from/{{*}}{side}") or 0) for side in ("row", "col")))
        said = " ".join(text(line, "{*}t") for line in box.iter("{*}p"))
        words.append((cell, said if box.find(".//{*}pic") is None else f"{said} (a picture)"))
    return [(cell, " ".join(said.split())) for cell, said in words if said.strip()]


def move_comments(package: Package, sheet_part: str, moves: Mapping[Cell, Move]) -> None:
    for link in package.relations(sheet_part):
        if link.kind in ("comments", "threadedComment"):
            root = package.tree(link.part)
            for comment in root.iter("{*}comment", "{*}threadedComment"):
                if move := moves.get(corners(comment.get("ref", "A1"))[0]):
                    comment.set("ref", address(move.to))
                    runs = comment.findall(".//{*}t") or comment.findall("{*}text")
                    if runs and comment.get("parentId") is None:  # a reply needs no postscript
                        runs[-1].text = (runs[-1].text or "") + move.postscript
            package.replace(link.part, root)
        elif link.kind == "vmlDrawing":
            boxes = package.read(link.part).decode("latin-1")  # which gives every byte back as it was
            package.replace(link.part, _BOX.sub(lambda box: _moved_box(box[0], moves), boxes).encode("latin-1"))


def _moved_box(box: str, moves: Mapping[Cell, Move]) -> str:
    place = {name: numbers for _, name, numbers in _PLACE.findall(box)}
    cell = Cell(int(place["Row"]), int(place["Column"]))
    if cell not in moves:
        return box
    to = moves[cell].to
    place |= {"Row": str(to.row), "Column": str(to.column)}
    if "Anchor" in place:  # two corners, each a column, an offset, a row and an offset
        anchor = [int(number) for number in place["Anchor"].split(",")]
        across, down = max(to.column - cell.column, -anchor[0]), max(to.row - cell.row, -anchor[2])  # not off the sheet
        steps = (across, 0, down, 0) * 2
        place["Anchor"] = ", ".join(str(number + step) for number, step in zip(anchor, steps, strict=True))
    return _PLACE.sub(lambda found: found[1] + place[found[2]], box)
