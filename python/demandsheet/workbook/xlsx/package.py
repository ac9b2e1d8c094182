"""A workbook's zip. Parts that were not replaced are copied as they are, without being unpacked."""

import copy
import posixpath
import struct
import zipfile
import zlib
from collections.abc import Iterable
from io import BytesIO
from itertools import count
from typing import BinaryIO, NamedTuple, TypeAlias
from urllib.parse import unquote

from lxml import etree

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_RELATION_TYPES = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
RELATION_ID = f"{{{_RELATION_TYPES}}}id"
_NO_RELATIONS = b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'
_TYPES = "[Content_Types].xml"
_PARSER_OPTIONS = {"resolve_entities": False, "huge_tree": True}
_LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and the extra field
_SIZES_FOLLOW_DATA = 0x08

Element: TypeAlias = etree._Element


class Relation(NamedTuple):
    id: str
    kind: str  # the last word of its type, as "worksheet"
    part: str


class Packed(NamedTuple):
    deflated: bytes
    checksum: int
    size: int


def pack(pieces: Iterable[bytes | memoryview]) -> Packed:
    # The fastest level: on sheets, the usual one takes three times as long to save a fifth.
    compressor = zlib.compressobj(1, wbits=-zlib.MAX_WBITS)
    deflated, checksum, size = [], 0, 0
    for piece in pieces:
        deflated.append(compressor.compress(piece))
        checksum, size = zlib.crc32(piece, checksum), size + len(piece)
    return Packed(b"".join([*deflated, compressor.flush()]), checksum, size)


def parse(xml: bytes) -> Element:
    return etree.fromstring(xml, etree.XMLParser(**_PARSER_OPTIONS))


def serialise(root: Element) -> bytes:
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)


def add_child(parent: Element, name: str, /, **attributes: str) -> Element:
    """A new last child, in its parent's namespace."""
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, name), attributes)


class Package:
    """The parts by their names, with any replacements, until `write`."""

    def __init__(self, content: bytes) -> None:
        self._content = memoryview(content)
        self._zip = zipfile.ZipFile(BytesIO(content))
        self._replaced: dict[str, Packed] = {}
        self.parts = {entry.filename: entry for entry in self._zip.infolist()}

    def read(self, part: str) -> bytes:
        if part in self._replaced:
            return zlib.decompress(self._replaced[part].deflated, -zlib.MAX_WBITS)
        return self._zip.read(part)

    def tree(self, part: str) -> Element:
        return parse(self.read(part))

    def replace(self, part: str, content: Element | bytes | Packed) -> None:
        if not isinstance(content, Packed):
            content = pack([content if isinstance(content, bytes) else serialise(content)])
        self._replaced[part] = content

    def checksum(self, but: str) -> int:
        """Of all the other parts, from the checksums that the zip has of each."""
        sums = {name: entry.CRC for name, entry in self.parts.items() if name not in self._replaced}
        sums |= {name: packed.checksum for name, packed in self._replaced.items() if name in self.parts}
        return zlib.crc32(repr(sorted(each for each in sums.items() if each[0] != but)).encode())

    def relations(self, part: str, kind: str = "") -> list[Relation]:
        """The parts inside the package that `part` refers to. The package itself is the part ""."""
        if _relations_part(part) not in self.parts:
            return []
        found = []
        for link in self.tree(_relations_part(part)).iterfind("{*}Relationship"):
            target = posixpath.normpath(posixpath.join("/", posixpath.dirname(part), link.get("Target"))).lstrip("/")
            target = target if target in self.parts else unquote(target)
            relation = Relation(link.get("Id"), link.get("Type").rpartition("/")[2], target)
            if target in self.parts and kind in ("", relation.kind):
                found.append(relation)
        return found

    def add(self, owner: str, kind: str, stem: str, content: Element) -> Relation:
        """A new part of the spreadsheet, named by `stem` and a number, with its content type and `owner`'s link."""
        taken = set(map(str.casefold, self.parts))
        part = next(name for number in count(1) if (name := f"{stem}{number}.xml").casefold() not in taken)
        listing = _relations_part(owner)
        links = self.tree(listing) if listing in self.parts else parse(_NO_RELATIONS)
        ids = {link.get("Id") for link in links}
        relation = Relation(next(name for number in count(1) if (name := f"rId{number}") not in ids), kind, part)
        target = posixpath.relpath(f"/{part}", f"/{posixpath.dirname(owner)}")
        add_child(links, "Relationship", Id=relation.id, Type=f"{_RELATION_TYPES}/{kind}", Target=target)
        types = self.tree(_TYPES)
        content_type = f"application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"
        add_child(types, "Override", PartName=f"/{part}", ContentType=content_type)
        for name, root in (part, content), (listing, links), (_TYPES, types):
            self.parts.setdefault(name, zipfile.ZipInfo(name))
            self.replace(name, root)
        return relation

    def remove(self, owner: str, relation: Relation) -> None:
        """Take a part out, with its content type and `owner`'s link to it."""
        del self.parts[relation.part]
        mentions = (_relations_part(owner), "Id", relation.id), (_TYPES, "PartName", f"/{relation.part}")
        for part, attribute, value in mentions:
            root = self.tree(part)
            root[:] = [child for child in root if child.get(attribute) != value]
            self.replace(part, root)

    def write(self, file: BinaryIO) -> None:
        # zipfile has no call that takes deflated data, so entries are written past it; it then adds the directory.
        with zipfile.ZipFile(file, "w") as archive:
            for name, original in self.parts.items():
                entry = copy.copy(original)
                data: bytes | memoryview
                if name in self._replaced:
                    data, entry.CRC, entry.file_size = self._replaced[name]
                    entry.compress_type, entry.compress_size = zipfile.ZIP_DEFLATED, len(data)
                else:
                    lengths = _LOCAL_HEADER.unpack_from(self._content, original.header_offset)
                    start = original.header_offset + _LOCAL_HEADER.size + sum(lengths)
                    data = self._content[start : start + original.compress_size]
                entry.flag_bits &= ~_SIZES_FOLLOW_DATA
                entry.extra, entry.header_offset = b"", file.tell()
                file.write(entry.FileHeader())
                file.write(data)
                archive.filelist.append(entry)
            archive.start_dir = file.tell()


def _relations_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")
