"""The zip of XML parts that Word and PowerPoint files share.

Names are matched without their namespace, which is all that sets Strict Open XML apart from the usual kind.
python-docx and python-pptx open only the usual kind, and skip text boxes, footnotes and diagrams.
"""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

from rollbook_core.reading.refusals import damaged

Element = etree._Element


@dataclass(frozen=True)
class Link:
    kind: str
    target: str


class Part:
    """A file in the archive, and its links to others. The part named "" is the archive itself."""

    def __init__(self, archive: ZipFile, name: str = "") -> None:
        self.archive = archive
        self.name = name
        folder, file = posixpath.split(name)
        self.links: dict[str, Link] = {}
        if listing := self._stored_name(posixpath.join(folder, "_rels", f"{file}.rels")):
            for link in self._parse(listing).iterfind("{*}Relationship"):
                if link.get("TargetMode") != "External":
                    target = posixpath.normpath(posixpath.join("/", folder, link.get("Target", ""))).lstrip("/")
                    self.links[link.get("Id", "")] = Link(link.get("Type", "").rpartition("/")[2], target)

    def xml(self) -> Element:
        return self._parse(self.name)

    def follow(self, link_id: str) -> "Part | None":
        link = self.links.get(link_id)
        name = link and self._stored_name(link.target)
        return Part(self.archive, name) if name else None

    def linked(self, kind: str) -> list["Part"]:
        parts = (self.follow(link_id) for link_id, link in self.links.items() if link.kind == kind)
        return [part for part in parts if part]

    def _stored_name(self, name: str) -> str | None:
        return next((form for form in (name, unquote(name)) if form in self.archive.NameToInfo), None)

    def _parse(self, name: str) -> Element:
        with self.archive.open(name) as file:
            root = etree.parse(file, etree.XMLParser(resolve_entities=False, huge_tree=True)).getroot()
        # A drawing is stored twice, the second time for older programs.
        for fallback in root.findall(".//{*}AlternateContent/{*}Fallback"):
            if any(choice.find(".//{*}t") is not None for choice in fallback.itersiblings(preceding=True)):
                fallback.clear()
        return root


def main_part(archive: ZipFile) -> Part:
    for part in Part(archive).linked("officeDocument"):
        return part
    raise damaged()


def stored_title(archive: ZipFile) -> str:
    return "".join(part.xml().findtext("{*}title") or "" for part in Part(archive).linked("core-properties"))


def has_pictures(part: Part) -> bool:
    return any(link.kind == "image" for link in part.links.values())


def pictures(part: Part) -> Iterator[bytes]:
    return (part.archive.read(picture.name) for picture in part.linked("image"))


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def setting(element: Element, path: str, attribute: str = "val") -> str | None:
    """The attribute of the element at a path such as "pPr/pStyle": "" if it lacks one, None if there is no element."""
    found = element.find("/".join(f"{{*}}{step}" for step in path.split("/")))
    return None if found is None else attribute_of(found, attribute)


def attribute_of(element: Element, name: str) -> str:
    """An attribute in any namespace, or else in none: a slide's `r:id` wins over its plain `id`."""
    return next((str(value) for key, value in element.items() if str(key).endswith(f"}}{name}")), element.get(name, ""))
