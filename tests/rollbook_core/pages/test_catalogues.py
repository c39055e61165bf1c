"""No text goes untranslated. After a failure here, run `make translations` and fill in what is empty."""

import os
import re
import shutil
import subprocess
import sys
from gettext import GNUTranslations

import pytest
from babel.messages.pofile import read_po

from tests.rollbook_core.pages.unmarked import CHECKOUT, in_template, unmarked

LOCALE = "rollbook_core/pages/locale"
CATALOGUES = [f"{name}/LC_MESSAGES/{domain}.po" for name in ("vi", "zh_Hans") for domain in ("django", "djangojs")]
KEPT = re.compile(r"%\(\w+\)[sd]|%[sd%]|\{\w*\}|<[^<>]+>")
TAG = re.compile("<[^<>]+>")


def messages(path):
    """Each text with its translation. Both languages have one form for any number, so a plural stands for its pair."""
    with path.open("rb") as file:
        return {
            (each.context, each.id[1] if each.pluralizable else each.id): (
                "" if each.fuzzy else each.string[0] if each.pluralizable else each.string
            )
            for each in read_po(file)
            if each.id
        }


def test_no_template_or_view_has_unmarked_text():
    assert list(unmarked()) == []


def test_unmarked_text_is_found_between_tags_in_attributes_and_in_arguments():
    template = '<p title="Some hint">Plain {% translate "Marked" %}</p>{% stat "Total" 3 %}'
    assert sorted(in_template(template)) == ['"Total"', "Plain", "Some hint"]


@pytest.mark.parametrize("name", CATALOGUES)
def test_every_text_is_translated_with_its_placeholders_and_tags(name):
    found = messages(CHECKOUT / LOCALE / name)
    assert [english for (_, english), text in found.items() if not text] == []
    for (_, english), text in found.items():
        assert set(KEPT.findall(text)) == set(KEPT.findall(english)), english
        # A quotation mark would end an attribute, and `yesno` splits its list at commas.
        assert '"' not in TAG.sub("", text) or '"' in TAG.sub("", english), english
        assert not re.search(r",[^\s\d]", english) or text.count(",") == english.count(","), english


@pytest.mark.parametrize("name", CATALOGUES)
def test_the_compiled_catalogue_is_current(name):
    path = CHECKOUT / LOCALE / name
    with path.with_suffix(".mo").open("rb") as file:
        compiled = GNUTranslations(file)._catalog
    assert sorted(text for key, text in compiled.items() if key) == sorted(messages(path).values())


@pytest.mark.slow
def test_the_catalogues_list_just_what_the_source_says(tmp_path):
    for folder in [*CHECKOUT.glob("*_app"), *(CHECKOUT / each for each in ("rollbook_core", "templates", "static/js"))]:
        ignored = shutil.ignore_patterns("__pycache__", "snippets", "*.mo", "*.npz")
        shutil.copytree(folder, tmp_path / folder.relative_to(CHECKOUT), ignore=ignored)
    for name in CATALOGUES:
        (tmp_path / LOCALE / name).unlink()
    for domain in ("django", "djangojs"):
        command = [sys.executable, "-m", "django", "makemessages", "--settings", "tests.settings"]
        command += ["--domain", domain, "--locale", "vi"]
        # The copy comes first on the path, so its catalogues are the ones written.
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(tmp_path), str(CHECKOUT)])}
        subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True)
    for name in CATALOGUES:
        extracted = messages(tmp_path / LOCALE / name.replace("zh_Hans", "vi"))
        assert extracted.keys() == messages(CHECKOUT / LOCALE / name).keys()
