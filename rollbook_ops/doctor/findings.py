from collections.abc import Iterator

from django.core import checks

Findings = Iterator[checks.CheckMessage]


def error(name: str, cause: str, fix: str | None = None) -> checks.Error:
    """Something does not work, or gives data away. Without `fix`, the cause names it."""
    return checks.Error(cause, hint=fix, id=f"rollbook.{name}")


def warning(name: str, cause: str, fix: str) -> checks.Warning:
    return checks.Warning(cause, hint=fix, id=f"rollbook.{name}")


def first_line(failure: BaseException) -> str:
    return " ".join(str(failure).partition("\n")[0].split()).rstrip(".") or type(failure).__name__
