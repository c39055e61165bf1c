from types import SimpleNamespace

import pytest

from rollbook_core.base.limits import Limits
from rollbook_core.reading.documents.base import Report
from rollbook_core.reading.documents.document import read_document
from rollbook_core.reading.refusals import Unreadable
from rollbook_core.reading.source import Ocr, Source


@pytest.fixture
def read(tmp_path):
    """Read a file in this process, which is much quicker than starting a parser."""

    def read(name, content, *, limits=None, **options):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        options.setdefault("ocr", Ocr(lacking="OCR is turned off."))
        report = Report(lambda share: None)
        blocks = list(read_document(Source(path, name, limits or Limits(), **options), report))
        texts = [block.text for block in blocks]
        return SimpleNamespace(blocks=blocks, texts=texts, title=report.title, warnings=report.warnings)

    return read


@pytest.fixture
def refusal(read):
    def refusal(name, content, **options):
        with pytest.raises(Unreadable) as caught:
            read(name, content, **options)
        return caught.value

    return refusal
