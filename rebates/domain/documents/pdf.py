"""A document as a PDF. Import this only to write one: ReportLab is slow to load."""

import io
from itertools import groupby
from typing import Any
from xml.sax.saxutils import escape

import font_roboto
from reportlab.lib import colors
from reportlab.lib.pagesizes import A4, landscape
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import CondPageBreak, Flowable, LongTable, Paragraph, SimpleDocTemplate, Spacer

from rebates.domain.documents.sections import Document, Section

# Roboto has the Latin, Greek and Cyrillic scripts. PDF viewers have their own font for Chinese and Japanese.
REGULAR, BOLD, EAST_ASIAN = "Roboto", "RobotoBold", "STSong-Light"
_FONT = TTFont(REGULAR, font_roboto.font_files[REGULAR])
for _each in (_FONT, TTFont(BOLD, font_roboto.font_files[BOLD]), UnicodeCIDFont(EAST_ASIAN)):
    pdfmetrics.registerFont(_each)

MARGIN, SIZE, PADDING = 18 * mm, 8.5, 4
MOST_UPRIGHT_COLUMNS = 8
MUTED, RULE = colors.HexColor("#5f6470"), colors.HexColor("#d9dce3")
_BODY = ParagraphStyle("body", fontName=REGULAR, fontSize=SIZE, leading=12)
_TITLE = ParagraphStyle("title", fontName=BOLD, fontSize=20, leading=25)
_SUBTITLE = ParagraphStyle("subtitle", fontName=REGULAR, fontSize=12, leading=16, textColor=MUTED, spaceAfter=8)
_HEADING = ParagraphStyle("heading", fontName=BOLD, fontSize=11, leading=14, spaceBefore=16, spaceAfter=3)
_NOTE = ParagraphStyle("note", _BODY, textColor=MUTED, spaceBefore=4)


def write(document: Document) -> bytes:
    sections = [section.in_brief or section for section in (*document.overview, *document.lists)]
    size = landscape(A4) if max(len(section.columns) for section in sections) > MOST_UPRIGHT_COLUMNS else A4
    file, name = io.BytesIO(), f"{document.title}: {document.subtitle}"
    margins: dict[str, Any] = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), MARGIN)
    pages = SimpleDocTemplate(file, pagesize=size, title=name, author="", creator="Tieout", **margins)
    story: list[Flowable] = [_text(document.title, _TITLE), _text(document.subtitle, _SUBTITLE)]
    story += [_text(f"{label}: {value}", _BODY) for label, value in document.facts]
    for section in sections:
        # The frame keeps six points free on each side.
        story += _section(section, pages.width - 12)

    def add_footer(canvas: Any, page: Any) -> None:
        footer = _text(f"{name[:150]} · page {page.page}", _NOTE)
        footer.wrapOn(canvas, pages.width, MARGIN)
        footer.drawOn(canvas, MARGIN + 6, MARGIN / 2)

    pages.build(story, onFirstPage=add_footer, onLaterPages=add_footer)
    return file.getvalue()


def _section(section: Section, width: float) -> list[Flowable]:
    rows = [[column.name for column in section.columns], *map(section.as_text, section.rows())]
    rows += [section.as_text(section.total)] if section.total else []
    widths = _widths(section, rows, width)
    cells = [[_cell(text, room) for text, room in zip(row, widths, strict=True)] for row in rows]
    style: list[Any] = [
        ("FONT", (0, 0), (-1, -1), REGULAR, SIZE),
        ("TEXTCOLOR", (0, 0), (-1, 0), MUTED),
        ("LINEBELOW", (0, 0), (-1, -1), 0.4, RULE),
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("LEFTPADDING", (0, 0), (-1, -1), 0),
        ("RIGHTPADDING", (0, 0), (-1, -1), 0),
        *(("ALIGN", (at, 0), (at, -1), "RIGHT") for at, column in enumerate(section.columns) if column.is_number),
    ]
    if section.total:
        style += [("FONT", (0, -1), (-1, -1), BOLD, SIZE + 0.5), ("LINEABOVE", (0, -1), (-1, -1), 0.8, colors.black)]
    table = LongTable(cells, widths, style=style, repeatRows=1)
    after = _text(section.note, _NOTE) if section.note else Spacer(0, 0)
    return [CondPageBreak(30 * mm), _text(section.title, _HEADING), table, after]


def _widths(section: Section, rows: list[list[str]], width: float) -> list[float]:
    """Each column has what its longest cell needs and a share of the rest. Where room is short, the text wraps."""
    needed = [_width_of(max(cells, key=len)) + 3 * PADDING for cells in zip(*rows, strict=True)]
    if sum(needed) <= width:
        return [each + (width - sum(needed)) / len(needed) for each in needed]
    text = sum(each for each, column in zip(needed, section.columns, strict=True) if not column.is_number)
    room = max(width - (sum(needed) - text), width / 3)
    return [
        each if column.is_number else each * room / text for each, column in zip(needed, section.columns, strict=True)
    ]


def _width_of(text: str) -> float:
    return float(_FONT.stringWidth(text, SIZE + 0.5))


def _cell(text: str, room: float) -> str | Paragraph:
    """Plain text is much quicker to lay out than a paragraph."""
    return text if all(map(_has_glyph, text)) and _width_of(text) <= room - PADDING else _text(text, _BODY)


def _has_glyph(character: str) -> bool:
    return ord(character) in _FONT.face.charToGlyph


def _text(text: str, style: ParagraphStyle) -> Paragraph:
    runs = ((is_covered, escape("".join(run))) for is_covered, run in groupby(text, _has_glyph))
    return Paragraph(
        "".join(run if is_covered else f'<font name="{EAST_ASIAN}">{run}</font>' for is_covered, run in runs), style
    )
