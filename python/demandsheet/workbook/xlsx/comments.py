"""A sheet's comments. Up to three parts name the cell of each: its text, its box, and its thread of replies."""

import re
from collections import defaultdict
from collections.abc import Mapping

from demandsheet.workbook.book import Cell, Move
from demandsheet.workbook.formulas import address, corners
from demandsheet.workbook.xlsx.cells import decode
from demandsheet.workbook.xlsx.package import Element, Package

# The boxes are VML, which Excel does not always write as well-formed XML.
_SHAPE = re.compile(r"<(?:\w+:)?shape\s[^>]*(?<!/)>.*?</(?:\w+:)?shape>", re.DOTALL)
_NOTE = re.compile(r"""ObjectType=["']Note["']""")
_PLACE = re.compile(r"(<(?:\w+:)?(Row|Column|Anchor)>)([^<]*)")


def comment_texts(package: Package, sheet_part: str) -> dict[Cell, str]:
    """A thread's replies follow it, each on a line."""
    said = defaultdict(list)
    for cell, text in _comments(package, sheet_part):
        said[cell].append(text)
    return {cell: "\n".join(texts) for cell, texts in said.items()}


def words_on(package: Package, sheet_part: str) -> list[tuple[Cell, str]]:
    """What the sheet's comments and text boxes say, and where its pictures are."""
    words = _comments(package, sheet_part)
    for box in _found(package, sheet_part, "drawing", "{*}twoCellAnchor", "{*}oneCellAnchor", "{*}absoluteAnchor"):
        cell = Cell(*(int(box.findtext(f"{{*}}from/{{*}}{side}") or 0) for side in ("row", "col")))
        said = " ".join(_text(line) for line in box.iter("{*}p"))
        words.append((cell, said if box.find(".//{*}pic") is None else f"{said} (a picture)"))
    return [(cell, " ".join(said.split())) for cell, said in words if said.strip()]


def move_comments(package: Package, sheet_part: str, moves: Mapping[Cell, Move]) -> None:
    for link in package.relations(sheet_part):
        if link.kind in ("comments", "threadedComment"):
            root = package.tree(link.part)
            for comment in list(root.iter("{*}comment", "{*}threadedComment")):
                if (move := moves.get(_cell_of(comment))) is None:
                    continue
                if move.to is None:
                    comment.getparent().remove(comment)
                    continue
                comment.set("ref", address(move.to))
                if (runs := _runs(comment)) and comment.get("parentId") is None:  # a reply needs no postscript
                    runs[-1].text = (runs[-1].text or "") + move.postscript
            package.replace(link.part, root)
        elif link.kind == "vmlDrawing":
            boxes = package.read(link.part).decode("latin-1")  # which gives every byte back as it was
            package.replace(link.part, _SHAPE.sub(lambda box: _moved_box(box[0], moves), boxes).encode("latin-1"))


def _comments(package: Package, sheet_part: str) -> list[tuple[Cell, str]]:
    """A thread also has a plain comment, which repeats it for older programs."""
    threads, plain = (
        [(_cell_of(each), _text(each)) for each in _found(package, sheet_part, kind, tag)]
        for kind, tag in (("threadedComment", "{*}threadedComment"), ("comments", "{*}comment"))
    )
    threaded = {cell for cell, _ in threads}
    return threads + [each for each in plain if each[0] not in threaded]


def _found(package: Package, sheet_part: str, kind: str, *tags: str) -> list[Element]:
    return [each for link in package.relations(sheet_part, kind) for each in package.tree(link.part).iter(*tags)]


def _text(element: Element) -> str:
    return decode("".join(run.text or "" for run in _runs(element)))


def _cell_of(comment: Element) -> Cell:
    return corners(comment.get("ref", "A1"))[0]


def _runs(comment: Element) -> list[Element]:
    return list(comment.findall(".//{*}t") or comment.findall("{*}text"))


def _moved_box(box: str, moves: Mapping[Cell, Move]) -> str:
    if not _NOTE.search(box):
        return box
    place = {name: numbers for _, name, numbers in _PLACE.findall(box)}
    cell = Cell(int(place["Row"]), int(place["Column"]))
    if cell not in moves:
        return box
    if (to := moves[cell].to) is None:
        return ""
    place |= {"Row": str(to.row), "Column": str(to.column)}
    if "Anchor" in place:  # two corners, each a column, an offset, a row and an offset
        anchor = [int(number) for number in place["Anchor"].split(",")]
        across, down = max(to.column - cell.column, -anchor[0]), max(to.row - cell.row, -anchor[2])  # not off the sheet
        steps = (across, 0, down, 0) * 2
        place["Anchor"] = ", ".join(str(number + step) for number, step in zip(anchor, steps, strict=True))
    return _PLACE.sub(lambda found: found[1] + place[found[2]], box)
