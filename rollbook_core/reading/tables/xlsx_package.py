"""Looks inside an xlsx package for what the workbook parser does not check or tell."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from rollbook_core.base.limits import MB, limits
from rollbook_core.reading.refusals import Unreadable

# The parser lays a sheet out as a full rectangle, at this many bytes a cell.
_BYTES_PER_CELL = 32
_MAX_INDEX_BYTES = 20 * MB
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>(?!</)""")
_STYLE = re.compile(rb"""\ss=["'](\d+)""")
_ZERO_PADDED = re.compile(r"0[0 -]*0")


def inspect_package(path: Path) -> dict[str, dict[tuple[int, int], str]]:
    """Refuse a package that is no workbook or would exhaust memory.

    Returns, by sheet name and then by row and column (from 1), the number formats such as `00000` with which Excel
    shows the leading zeros of a postcode that it stores as a number.
    """
    try:
        with zipfile.ZipFile(path) as package:
            _check_package(package)
            masks = _masks_by_style(package)
            sheets = _sheet_names(package)
            # Reading every part also proves its stated size, on which the cap rests.
            found = {part: _scan(package, part, masks) for part in package.namelist()}
            return {sheets.get(_file_name(part), ""): cells for part, cells in found.items() if cells}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, ElementTree.ParseError, ValueError):
        raise damaged_workbook() from None


def damaged_workbook() -> Unreadable:
    return Unreadable("damaged", "The workbook is damaged or incomplete. Open it in a spreadsheet and save it again.")


def locked_workbook() -> Unreadable:
    return Unreadable(
        "password_protected", "The workbook is protected by a password. Save a copy without the password."
    )


def _check_package(package: zipfile.ZipFile) -> None:
    if any(part.flag_bits & 1 for part in package.infolist()):
        raise locked_workbook()
    if not any(_file_name(part) == "workbook.xml" for part in package.namelist()):
        raise Unreadable(
            "unsupported_format",
            "The file is an archive or a document, not an Excel workbook. Save the table as xlsx or CSV.",
        )
    cap = limits().unpacked_bytes
    if sum(part.file_size for part in package.infolist()) > cap:
        raise Unreadable(
            "too_large", f"Unpacked, the workbook is larger than {cap / MB:g} MB. Split it, or save it as CSV."
        )


def _file_name(part: str) -> str:
    return PurePosixPath(part.replace("\\", "/")).name.lower()


def _elements(package: zipfile.ZipFile, name: str, path: str) -> list[ElementTree.Element]:
    for part in package.infolist():
        if _file_name(part.filename) == name and part.file_size <= _MAX_INDEX_BYTES:
            return ElementTree.fromstring(package.read(part)).findall(path)
    return []


def _masks_by_style(package: zipfile.ZipFile) -> dict[bytes, str]:
    codes = {
        element.get("numFmtId"): re.sub(r'[\\"]', "", element.get("formatCode", ""))
        for element in _elements(package, "styles.xml", "{*}numFmts/{*}numFmt")
    }
    styles = _elements(package, "styles.xml", "{*}cellXfs/{*}xf")
    masks = {b"%d" % index: codes.get(style.get("numFmtId"), "") for index, style in enumerate(styles)}
    return {style: mask for style, mask in masks.items() if _ZERO_PADDED.fullmatch(mask)}


def _sheet_names(package: zipfile.ZipFile) -> dict[str, str]:
    targets = {link.get("Id"): link.get("Target", "") for link in _elements(package, "workbook.xml.rels", "*")}
    return {
        _file_name(targets.get(link, "")): sheet.get("name", "")
        for sheet in _elements(package, "workbook.xml", "{*}sheets/{*}sheet")
        for attribute, link in sheet.items()
        if attribute.endswith("}id")
    }


def _scan(package: zipfile.ZipFile, part: str, masks: dict[bytes, str]) -> dict[tuple[int, int], str]:
    padded: dict[tuple[int, int], str] = {}
    columns: set[bytes] = set()
    height = 0
    for block in _blocks(package, part):
        if places := _FILLED_CELL.findall(block):
            letters, rows = zip(*places, strict=True)
            columns.update(letters)
            height = max(height, *map(int, rows))
        for cell in _FILLED_CELL.finditer(block) if masks else ():
            if (style := _STYLE.search(cell[0])) and style[1] in masks:
                padded[int(cell[2]), _column_number(cell[1])] = masks[style[1]]
    width = max(map(_column_number, columns), default=0)
    if height * width * _BYTES_PER_CELL > limits().unpacked_bytes:
        raise Unreadable(
            "too_large",
            f"A sheet spans {height:,} rows and {width:,} columns, which is too large. Delete stray cells far from "
            "the table, or save the sheet as CSV.",
        )
    return padded


def _blocks(package: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    """Yield a part in blocks that do not cut through a tag."""
    rest = b""
    with package.open(part) as file:
        while block := file.read(MB):
            whole, end, rest = (rest[-MB:] + block).rpartition(b">")
            yield whole + end


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + letter - ord("A") + 1
    return number
