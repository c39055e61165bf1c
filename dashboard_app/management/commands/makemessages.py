"""Django's `makemessages`, which also collects the services' sentences and terms, and django-allauth's texts."""

import ast
import re
import shutil
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import allauth
import django
from django.core.management.commands import makemessages
from django.db.models import TextChoices

from rollbook_core.kinds import all_kinds
from rollbook_core.pages import terms
from rollbook_core.pages.sentences import CLAUSES, CONTEXT, SENTENCE_END
from rollbook_core.reading.source import ENCODINGS
from rollbook_core.tenants.quotas import WAYS_TO_MAKE_ROOM

SPEAKERS = ("*_app/**/*.py", "rollbook_core/**/*.py")
# These speak to programs, models or operators, and never on a page.
NOT_ON_PAGES = re.compile(
    r"/(api|mcp|mem0|migrations|management|demo|archive|language|adopting|backend)(/|\.py)"
    r"|/(deep_recall|extraction|store|store_writes|items|narrowing|amounts|conversing|summary|changes/model)\.py"
    r"|prompts|kinds|isolation|keyring|compiling|periods|sentences"
)
BORROWED = {
    allauth: (
        *("templates/mfa/[air]*.html", "templates/mfa/[rt]*/*.html", "templates/mfa/webauthn/[aer]*.html"),
        *("templates/mfa/messages/*", "templates/account/*reauthenticate.html", "mfa/adapter.py", "mfa/*/forms.py"),
        *("templates/account/messages/logged*", "templates/account/messages/password*"),
        *("account/adapter.py", "account/fields.py", "account/forms.py"),
    ),
    django: ("contrib/auth/password_validation.py",),
}
_MARKS = {"_", "gettext", "gettext_lazy", "ngettext", "pgettext", "pgettext_lazy"}
_FOR_DEVELOPERS = re.compile(r"ImproperlyConfigured|RuntimeError|TypeError|Message|debug|info|warning|error|exception")
_BLANK = "\0"
# Not a pattern, and not SQL.
_SENTENCE = re.compile(r"(?!.*(\(\?|\\|jsonb|SELECT))(?=.* |[A-Z]).*[a-z]{2}.*[.?]")


class Command(makemessages.Command):
    def handle(self, *args: Any, **options: Any) -> None:
        with tempfile.TemporaryDirectory(prefix="collected-", dir=".") as folder:
            found = {each for file in speakers() for each in sentences_in(file.read_text(encoding="utf-8"))}
            found |= {each for kind in all_kinds() for why in kind.why_left.values() for each in _sentences(why)}
            calls = "".join(f"pgettext({CONTEXT!r}, {each!r})\n" for each in sorted(found.union(CLAUSES)))
            calls += "".join(f"pgettext({terms.CONTEXT!r}, {each!r})\n" for each in sorted(all_terms()))
            Path(folder, "sentences.py").write_text(calls, encoding="utf-8")
            for package, patterns in BORROWED.items():
                borrowed = (file for pattern in patterns for file in Path(package.__path__[0]).glob(pattern))
                for number, file in enumerate(borrowed):
                    shutil.copy(file, Path(folder, f"{package.__name__}{number}{file.suffix}"))
            super().handle(*args, **options)


def all_terms() -> set[str]:
    found = [*terms.OTHERS, *ENCODINGS.values(), *WAYS_TO_MAKE_ROOM, *WAYS_TO_MAKE_ROOM.values()]
    for choices in TextChoices.__subclasses__():
        if re.match(r"rollbook_core|\w+_app", choices.__module__):
            found += map(str, choices.labels)
    for kind in all_kinds():
        found += [kind.name.replace("_", " "), *(() if isinstance(kind.eraser, str) else kind.eraser.counted.values())]
        found += [kind.total.exported, kind.total.deleted] if kind.total else []
    return {terms.uncapitalised(str(each)) for each in found}


def speakers() -> list[Path]:
    return [file for pattern in SPEAKERS for file in Path().glob(pattern) if not NOT_ON_PAGES.search(file.as_posix())]


def sentences_in(source: str) -> Iterator[str]:
    """Each sentence of each string that is not marked for translation, with its blanks numbered."""
    for text in _strings(ast.parse(source)):
        yield from _sentences(text)


def _sentences(text: str) -> Iterator[str]:
    for piece in SENTENCE_END.split(text.strip().replace("{}", _BLANK)) if "\n" not in text else ():
        # A blank before a capital letter is a sentence of its own.
        piece = re.sub(f"^({_BLANK} ?)+(?=[A-Z][a-z ])", "", piece)
        if _SENTENCE.fullmatch(piece):
            numbers = count()
            yield re.sub(_BLANK, lambda _: f"{{{next(numbers)}}}", piece)  # noqa: B023


def _strings(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if isinstance(node, ast.Call):
        name = str(getattr(node.func, "id", None) or getattr(node.func, "attr", ""))
        if name in _MARKS or name == "compile" or _FOR_DEVELOPERS.fullmatch(name):
            return
    if isinstance(node, ast.JoinedStr):
        yield "".join(str(part.value) if isinstance(part, ast.Constant) else _BLANK for part in node.values)
        children: list[ast.AST] = [part for part in node.values if not isinstance(part, ast.Constant)]
    else:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        children = list(ast.iter_child_nodes(node))
    for child in children:
        yield from _strings(child)
