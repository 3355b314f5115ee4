"""What an xlsx sheet shows beyond its values, which is all that the fast reader gives."""

import posixpath
import re
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

_BUILT_IN_PERCENT_FORMATS = {"9", "10"}  # ECMA-376, part 1, 18.8.30
_LITERAL_IN_FORMAT = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_FORMULA_OR_HIDDEN = re.compile(rb"""[<:]f[ />]|hidden=["'][1t]""")


@dataclass
class Markup:
    """Rows and columns are counted from 0."""

    percent_columns: dict[int, list[int]] = field(default_factory=dict)
    """By row, the cells whose format shows 0.2 as 20%."""
    unsaved_formulas: list[tuple[int, int]] = field(default_factory=list)
    hidden_rows: list[int] = field(default_factory=list)


def cell_name(row: int, column: int) -> str:
    letters = ""
    while column >= 0:
        letters = chr(ord("A") + column % 26) + letters
        column = column // 26 - 1
    return f"{letters}{row + 1}"


def _column_of(cell: str) -> int:
    number = 0
    for letter in cell.rstrip("0123456789"):
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def markup_of(package: ZipFile, sheet_name: str) -> Markup:
    sheet, percent_styles = package.read(_path_of(package, sheet_name)), _percent_styles(package)
    scanner = _Scanner(percent_styles)
    if percent_styles or _FORMULA_OR_HIDDEN.search(sheet):
        scanner.scan(sheet)
    return scanner.markup


def _path_of(package: ZipFile, sheet_name: str) -> str:
    book = ElementTree.fromstring(package.read("xl/workbook.xml"))
    links = ElementTree.fromstring(package.read("xl/_rels/workbook.xml.rels"))
    sheet = {each.get("name"): each for each in book.iterfind("{*}sheets/*")}[sheet_name]
    link = {name.rpartition("}")[2]: value for name, value in sheet.items()}["id"]
    target = {each.get("Id"): each.attrib["Target"] for each in links}[link]
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _percent_styles(package: ZipFile) -> set[str]:
    if "xl/styles.xml" not in package.namelist():
        return set()
    styles = ElementTree.fromstring(package.read("xl/styles.xml"))
    formats = _BUILT_IN_PERCENT_FORMATS | {
        each.attrib["numFmtId"]
        for each in styles.iterfind("{*}numFmts/*")
        if "%" in _LITERAL_IN_FORMAT.sub("", each.get("formatCode", ""))
    }
    cell_styles = enumerate(styles.iterfind("{*}cellXfs/*"))
    return {str(index) for index, style in cell_styles if style.get("numFmtId") in formats}


class _Scanner:
    """Goes through a sheet's XML once. A row or a cell that gives no place follows the last."""

    def __init__(self, percent_styles: set[str]) -> None:
        self.markup = Markup()
        self._percent_styles = percent_styles
        self._row = self._column = -1
        self._is_text = False
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._start

    def scan(self, sheet: bytes) -> None:
        self._parser.Parse(sheet, True)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._parser.CharacterDataHandler = None
        match tag.rpartition(":")[2]:
            case "row":
                self._row, self._column = int(attributes.get("r", self._row + 2)) - 1, -1
                if attributes.get("hidden") in ("1", "true"):
                    self.markup.hidden_rows.append(self._row)
            case "c":
                place = attributes.get("r")
                self._column = _column_of(place) if place else self._column + 1
                self._is_text = attributes.get("t") in ("str", "inlineStr")
                if attributes.get("s", "0") in self._percent_styles:
                    self.markup.percent_columns.setdefault(self._row, []).append(self._column)
            case "extLst":  # its formulas are rules of validation and formatting
                self._parser.StartElementHandler = None
            case "f":
                self.markup.unsaved_formulas.append((self._row, self._column))
            case "v" | "is" if self.markup.unsaved_formulas[-1:] == [(self._row, self._column)]:
                if self._is_text:  # which may be empty
                    self._saved("")
                else:
                    self._parser.CharacterDataHandler = self._saved

    def _saved(self, _value: str) -> None:
        self.markup.unsaved_formulas.pop()
        self._parser.CharacterDataHandler = None
