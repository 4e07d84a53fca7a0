"""The elements of an XML document, a block at a time and within stated limits."""

from collections.abc import Iterator
from typing import BinaryIO, NamedTuple
from xml.parsers import expat

from journal.errors import Refused
from readers import content

MAX_DEPTH = 20


class Element(NamedTuple):
    name: str
    attributes: dict[str, str]
    depth: int


def refuse_doctype(*declaration: object) -> None:
    raise Refused("its XML has a DOCTYPE, which can expand without end and which trade reports never have")


def elements(stream: BinaryIO, encoding: str | None) -> Iterator[Element]:
    parser, found, depth, fed = expat.ParserCreate("utf-8"), list[Element](), 0, 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_DEPTH:
            raise Refused("its XML is nested too deeply")
        found.append(Element(name, attributes, depth))

    def end(name: str) -> None:
        nonlocal depth
        depth -= 1

    parser.StartElementHandler, parser.EndElementHandler, parser.StartDoctypeDeclHandler = start, end, refuse_doctype
    try:
        for block in content.utf8_blocks(stream, encoding, content.MIB):
            piece = block if fed else block.lstrip()
            parser.Parse(piece)
            fed += len(piece)
            if fed - parser.CurrentByteIndex > 2 * content.MIB:
                raise Refused("its XML has an element longer than 1 MiB")
            yield from found
            found.clear()
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise Refused(f"it is not well-formed XML ({error})") from error
    yield from found
