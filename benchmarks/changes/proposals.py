"""How many of the values that memories propose for a record are right, and how many are found.

python -m benchmarks.changes.proposals [FILE]
"""

import argparse
from pathlib import Path

from benchmarks.harness import set_up_django, temporary_home


def run(path: Path) -> None:
    from entities_app.values.fields import Field, FieldType
    from memory_app.language.stating import stated_values

    fields = [
        Field("email", FieldType.EMAIL),
        Field("phone", FieldType.PHONE),
        Field("website", FieldType.URL),
        Field("tier", FieldType.CHOICE, choices=("Bronze", "Silver", "Gold")),
        Field("plan", FieldType.CHOICE, choices=("Basic", "Pro", "Enterprise")),
        *(Field(name, FieldType.DATE) for name in ("birthday", "renewal_date")),
        *(Field(name, FieldType.NUMBER) for name in ("seats", "employees", "budget")),
    ]
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if line and not line.startswith("#")]
    right = proposed = stated = 0
    for line in lines:
        text, _, labels = line.partition(" | ")
        wanted = set(filter(None, labels.split("; ")))
        found = {f"{each.field.name}={each.value}" for each in stated_values(text, fields, ["Mai Tran", "customer"])}
        right, proposed, stated = right + len(found & wanted), proposed + len(found), stated + len(wanted)
        if found != wanted:
            print(f"{'Wrong' if found - wanted else 'Missed'}: {text} {sorted(found) or ''}")
    print(f"{len(lines)} texts state {stated} values. Of {proposed} proposals, {right} are right.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path, nargs="?", default=Path(__file__).with_name("statements.txt"))
    path = parser.parse_args().file
    with temporary_home() as home:
        set_up_django(home)
        run(path)


if __name__ == "__main__":
    main()
