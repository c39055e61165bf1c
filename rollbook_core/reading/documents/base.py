"""What every reader takes, gives and raises."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from rollbook_core.base.limits import MB, Limits
from rollbook_core.reading.decoding import UnreadableFile

Code = Literal["password_protected", "no_text", "unsupported_format", "damaged", "too_large", "empty"]
Kind = Literal["heading", "paragraph", "row"]

CELL_SEPARATOR = " | "


class Unreadable(UnreadableFile):
    """The file is at fault, so trying again cannot help. `detail` tells its owner what to do."""

    def __init__(self, code: Code, detail: str) -> None:
        super().__init__(detail, code=code)


def damaged() -> Unreadable:
    return Unreadable(
        "damaged", "The file is damaged or incomplete. Save it again in the program that made it, and upload that copy."
    )


def password_protected() -> Unreadable:
    return Unreadable("password_protected", "The file needs a password. Save a copy without one, and upload that.")


def too_large(reason: str) -> Unreadable:
    return Unreadable("too_large", f"{reason}. Split it into smaller files, or ask the operator to raise the limit.")


def megabytes(size: int) -> str:
    return f"{size / MB:,.4g} MB"


@dataclass(frozen=True, slots=True)
class Block:
    """A heading, paragraph or table row. Without a locator of its own, it takes the heading that it stands under."""

    text: str
    kind: Kind = "paragraph"
    page: int | None = None
    locator: str = ""


@dataclass(frozen=True)
class Source:
    """A file, and the terms on which to read it."""

    path: Path
    name: str
    limits: Limits
    main_text_only: bool = False
    charset: str | None = None

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    def check_pages(self, count: int) -> None:
        if count > self.limits.upload_pages:
            raise too_large(f"The file has {count:,} pages, and the limit is {self.limits.upload_pages:,}")


@dataclass
class Report:
    """What a reader learns beside the text. `progress` takes the share that is done, from 0 to 1."""

    progress: Callable[[float], None]
    title: str = ""
    warnings: list[str] = field(default_factory=list)

    def warn_of_pages(self, numbers: list[int], warning: str, *, unit: str = "page") -> None:
        """Add `warning` if there are any `numbers`, with `{}` replaced by words such as "pages 2, 4-7"."""
        runs: list[list[int]] = []
        for number in numbers:
            if runs and runs[-1][-1] == number - 1:
                runs[-1].append(number)
            else:
                runs.append([number])
        if runs:
            listed = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)
            self.warnings.append(warning.format(f"{unit}{'s' if len(numbers) > 1 else ''} {listed}"))


class Reader(Protocol):
    def __call__(self, source: Source, report: Report) -> Iterable[Block]:
        """Give the file's blocks in reading order, or raise `Unreadable`."""
