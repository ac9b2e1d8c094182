"""Names for files, sheets and tables that stay apart, and file names that work on Windows, macOS and Linux."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import chain, count, filterfalse

# Windows forbids the first nine; Excel also refuses brackets, which it uses in references to workbooks.
FORBIDDEN = re.compile(r'[<>:"/\\|?*\[\]]')
DEVICE = re.compile(r"(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[0-9¹²³]) *(\..*)?", re.IGNORECASE)
MOST_BYTES = 100


def free_name(name: str, is_taken: Callable[[str], bool], numbered: str = "{} ({})") -> str:
    """`name`, or else the first that is free of those `numbered` from 2.

    >>> free_name("Plan", lambda name: name in ("Plan", "Plan (2)"))
    'Plan (3)'
    """
    names = chain([name], (numbered.format(name, copy) for copy in count(2)))
    return next(filterfalse(is_taken, names))


def safe_stem(name: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in unicodedata.normalize("NFC", name))
    stem = FORBIDDEN.sub("_", printable).encode()[:MOST_BYTES].decode(errors="ignore").strip(" ").rstrip(". ")
    # In front, a dot hides a file, a dash looks like an option, and ~$ is the mark of Excel's lock files.
    return f"_{stem}" if not stem or stem[0] in ".-~" or DEVICE.fullmatch(stem) else stem


def file_stems(names: Sequence[str]) -> list[str]:
    """A name that needs no change keeps its own; others that come out alike are numbered."""
    stems, taken = [safe_stem(name) for name in names], set[str]()
    for place in sorted(range(len(names)), key=lambda place: stems[place] != names[place]):
        stems[place] = free_name(stems[place], lambda stem: stem.casefold() in taken)
        taken.add(stems[place].casefold())
    return stems
