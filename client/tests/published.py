"""Running the code that users copy: snippets, docs and examples."""

import re
import runpy
import sys
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from unittest.mock import patch

CHECKOUT = Path(__file__).resolve().parents[2]


def snippet(name, url, key):
    text = (CHECKOUT / "templates/connect/snippets" / name).read_text()
    return text.replace("YOUR_ROLLBOOK_URL", url).replace("YOUR_API_KEY", key)


def python_of(page):
    """A page's Python blocks, as one program."""
    blocks = re.findall(r"^```python\n(.*?)^```", (CHECKOUT / page).read_text(), re.DOTALL | re.MULTILINE)
    assert blocks
    return "\n".join(blocks)


def output_of(code):
    with redirect_stdout(StringIO()) as output:
        exec(code, {"__name__": "__main__"})
    return output.getvalue()


def run_example(name, *arguments):
    """In this process, which spares each run the import of its framework."""
    folder = CHECKOUT / "examples"
    with (
        patch.object(sys, "argv", [name, *arguments]),
        patch.object(sys, "path", [str(folder), *sys.path]),
        redirect_stdout(StringIO()) as output,
    ):
        runpy.run_path(str(folder / f"{name}.py"), run_name="__main__")
    return output.getvalue()
