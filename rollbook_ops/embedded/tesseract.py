"""Tesseract, which reads scans: the machine's own if it has the languages, or else a download."""

import shutil
import subprocess
from pathlib import Path

from django.conf import settings

from rollbook_core.reading.source import Ocr
from rollbook_ops.embedded.programs import download, installed
from rollbook_ops.home import StartError

MODELS = {"eng", "vie", "chi_sim", "chi_tra", "osd"}
_WAY_OUT = f"install Tesseract with the languages {', '.join(sorted(MODELS))}, or check the server's network"
_THEN = "Then read the document again."


def find_ocr() -> Ocr:
    if not settings.OCR:
        return Ocr(lacking=f"OCR is turned off: ask the operator to set ROLLBOOK_OCR=true. {_THEN}")
    if (own := shutil.which("tesseract")) and _has_models(own):
        return Ocr(own)
    try:
        return Ocr(str(installed("tesseract-5", _install) / "bin" / "tesseract"))
    except StartError as error:
        return Ocr(lacking=f"OCR is not available. For the operator: {error} {_THEN}")


def _has_models(program: str) -> bool:
    listed = subprocess.run([program, "--list-langs"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return set(listed.stdout.split()) >= MODELS


def _install(prefix: Path) -> None:
    download(prefix, packages=["tesseract 5.*"], what="Tesseract", way_out=_WAY_OUT)
    # The package brings over a hundred languages, which are two thirds of its size.
    for model in (prefix / "share" / "tessdata").glob("*.traineddata"):
        if model.stem not in MODELS:
            model.unlink()
