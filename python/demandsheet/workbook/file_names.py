"""Branch names as file names that work, and stay apart, on Windows, macOS and Linux."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import count

# Windows forbids the first nine; Excel also refuses brackets, which it uses in references to workbooks.
FORBIDDEN = re.compile(r'[<>:"/\\|?*\[\]]')
DEVICE = re.compile(r"(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[0-9¹²³]) *(\..*)?", re.IGNORECASE)
MOST_BYTES = 100


def safe_stem(name: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in unicodedata.normalize("NFC", name))
    stem = FORBIDDEN.sub("_", printable).encode()[:MOST_BYTES].decode(errors="ignore").strip(" ").rstrip(". ")
    # In front, a dot hides a file, a dash looks like an option, and ~$ is the mark of Excel's lock files.
    return f"_{stem}" if not stem or stem[0] in ".-~" or DEVICE.fullmatch(stem) else stem


def file_stems(names: Sequence[str]) -> list[str]:
    """A name that needs no change keeps its own; others that come out alike are numbered."""
    stems, taken = [safe_stem(name) for name in names], set()
    for place in sorted(range(len(names)), key=lambda place: stems[place] != names[place]):
        candidates = (f"{stems[place]} ({copy})" if copy > 1 else stems[place] for copy in count(1))
        stems[place] = next(stem for stem in candidates if stem.casefold() not in taken)
        taken.add(stems[place].casefold())
    return stems
