"""What every reader takes and gives."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, Protocol

from rollbook_core.reading.source import Source

Kind = Literal["heading", "paragraph", "row"]

CELL_SEPARATOR = " | "


@dataclass(frozen=True, slots=True)
class Block:
    """A heading, paragraph or table row. Without a locator of its own, it takes the heading that it stands under."""

    text: str
    kind: Kind = "paragraph"
    page: int | None = None
    locator: str = ""
    ocr: bool = False


@dataclass
class Report:
    """What a reader learns beside the text. `progress` takes the share that is done, from 0 to 1."""

    progress: Callable[[float], None]
    title: str = ""
    warnings: list[str] = field(default_factory=list)
    ocr_progress: Callable[[int, int], None] = lambda page, pages: None
    """Takes the page that OCR is about to read, and the number of pages."""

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
