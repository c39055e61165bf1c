"""MkDocs hooks, which write the reference of routes and commands from the code, and add the root's own pages."""

import json
from collections import defaultdict
from collections.abc import Iterator
from inspect import cleandoc
from pathlib import Path
from typing import Any

import click
import yaml
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from pymdownx.slugs import slugify

from rollbook.cli import main

CHECKOUT = Path(__file__).parents[1]
ROOT_PAGES = ("CHANGELOG.md", "CONTRIBUTING.md")
FACTS = {
    "default": "Default",
    "minimum": "At least",
    "maximum": "At most",
    "maxLength": "Most characters",
    "maxItems": "Most items",
}

Node = dict[str, Any]


def on_config(config: MkDocsConfig) -> None:
    """Anchors as GitHub makes them, so that one link works in both places."""
    config.mdx_configs["toc"]["slugify"] = slugify(case="lower")


def on_files(files: Files, config: MkDocsConfig) -> None:
    for name in ROOT_PAGES:
        text = (CHECKOUT / name).read_text(encoding="utf-8")
        files.append(File.generated(config, name, content=text.replace("](docs/", "](")))


def on_page_markdown(markdown: str, **_: Any) -> str:
    # The root's pages are one folder nearer in the site than in the checkout.
    for name in ROOT_PAGES:
        markdown = markdown.replace(f"../{name}", name)
    for mark, lines in {"<!-- routes -->": routes(), "<!-- commands -->": commands()}.items():
        if mark in markdown:
            markdown = markdown.replace(mark, "\n".join(lines))
    return markdown


def commands(group: click.Group = main, parent: click.Context | None = None) -> Iterator[str]:
    parent = parent or click.Context(group, info_name="rollbook")
    for name, command in group.commands.items():
        context = click.Context(command, info_name=name, parent=parent)
        if isinstance(command, click.Group):
            yield from commands(command, context)
            continue
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        yield f"\n## {context.command_path}\n\n```text\n{usage}\n```\n"
        yield cleandoc(command.help or "").replace("\b\n", "")
        if options := [record for each in command.params if (record := each.get_help_record(context))]:
            yield "\n| Option | Meaning |\n|---|---|"
            yield from (f"| `{flags}` | {_cell(meaning)} |" for flags, meaning in options)


def routes() -> Iterator[str]:
    schema = yaml.safe_load((CHECKOUT / "docs/openapi.yaml").read_text(encoding="utf-8"))
    shapes = schema["components"]["schemas"]
    by_topic: defaultdict[str, list[str]] = defaultdict(list)
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            title = f"{method.upper()} {path.removeprefix('/api/v1')}"
            by_topic[operation["tags"][0]].extend(_operation(title, operation, shapes))
    for topic, lines in sorted(by_topic.items()):
        yield f"\n## {topic.replace('-', ' ').capitalize()}"
        yield from lines
    yield "\n## Objects"
    for name, shape in shapes.items():
        yield f"\n#### {name}\n\n{shape.get('description', '')}"
        yield from _fields(shape) if "properties" in shape else ["", _type(shape)]


def _operation(title: str, operation: Node, shapes: Node) -> Iterator[str]:
    summary, description = operation["summary"], operation.get("description", "")
    yield f"\n### `{title}`\n"
    yield description if description.startswith(summary) else f"{summary}. {description}"
    if body := operation.get("requestBody"):
        yield f"\n**Takes** {_content(body)}."
        named = next(iter(body["content"].values()))["schema"].get("$ref", "")
        if shape := shapes.get(named.rpartition("/")[2]):
            yield from _fields(shape)
    answers = [f"{status} {_content(each)}" for status, each in operation["responses"].items() if status[0] == "2"]
    yield f"\n**Answers** {', or '.join(answers)}."
    if parameters := [each for each in operation.get("parameters", []) if each["in"] != "path"]:
        yield "\n| Parameter | Type | Meaning |\n|---|---|---|"
        for each in parameters:
            yield _row(each["name"], each["schema"] | each, each.get("required", False))


def _content(message: Node) -> str:
    types = (_type(each.get("schema", {})) for each in message.get("content", {}).values())
    return " or ".join(dict.fromkeys(types)) or "with no body"


def _fields(shape: Node) -> Iterator[str]:
    yield "\n| Field | Type | Meaning |\n|---|---|---|"
    for name, field in shape["properties"].items():
        yield _row(name, field, name in shape.get("required", ()))


def _row(name: str, field: Node, required: bool) -> str:
    facts = [f"{label}: `{_literal(field[key])}`." for key, label in FACTS.items() if field.get(key) not in (None, "")]
    meaning = " ".join([_cell(field.get("description", "")), *facts])
    place = " (header)" if field.get("in") == "header" else ""
    return f"| `{name}`{' *' if required else ''}{place} | {_type(field)} | {meaning} |"


def _type(shape: Node) -> str:
    if "$ref" in shape:
        name = shape["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if parts := shape.get("allOf") or shape.get("oneOf") or shape.get("anyOf"):
        return " or ".join(map(_type, parts))
    if "enum" in shape:
        return ", ".join(f"`{_literal(value)}`" for value in shape["enum"])
    if shape.get("type") == "array":
        return f"list of {_type(shape.get('items', {}))}"
    return {"binary": "file", "date-time": "time"}.get(shape.get("format", "")) or str(shape.get("type", "any JSON"))


def _literal(value: object) -> str:
    return value if isinstance(value, str) and value else json.dumps(value)


def _cell(text: str) -> str:
    return " ".join(text.split())
