"""The records of a JSON file, or of the table of LangGraph's `PostgresStore`."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import psycopg
from pydantic import AfterValidator, AliasChoices, AliasGenerator, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import limits
from rollbook_core.base.text import load_json
from rollbook_core.reading.source import Source

LISTS = ("results", "memories", "items")
_BETWEEN = re.compile(r"[\s\ufeff]*")

Moment = Annotated[datetime, AfterValidator(lambda at: at if at.tzinfo else at.replace(tzinfo=UTC))]


class _Record(BaseModel):
    # The JavaScript clients give their fields in camel case.
    model_config = ConfigDict(
        alias_generator=AliasGenerator(validation_alias=lambda name: AliasChoices(name, to_camel(name))),
        coerce_numbers_to_str=True,
    )

    created_at: Moment | None = None
    updated_at: Moment | None = None


class Mem0Memory(_Record):
    id: str
    memory: str
    user_id: str | None = None
    agent_id: str | None = None
    app_id: str | None = None
    run_id: str | None = Field(default=None, validation_alias=AliasChoices("run_id", "runId", "session_id"))
    metadata: dict[str, Any] | None = None
    categories: list[str] | None = None
    expiration_date: str | None = None


class StoreItem(_Record):
    namespace: list[str]
    key: str
    value: dict[str, Any]
    expires_at: Moment | None = None
    ttl_minutes: float | None = None


def understood(record: Any) -> Mem0Memory | StoreItem:
    if not isinstance(record, dict) or not record.keys() & {"memory", "namespace"}:
        raise Invalid("It is neither a memory of mem0's, with `id` and `memory`, nor an item with a `namespace`.")
    try:
        # Under the same rules as a request's body.
        return (StoreItem if "namespace" in record else Mem0Memory).model_validate(load_json(json.dumps(record)))
    except ValidationError as error:
        first = error.errors()[0]
        raise Invalid(f"{first['loc'][0]}: {first['msg']}.") from None


def from_file(path: Path, encoding: str | None = None) -> tuple[list[Any], list[str]]:
    """The records of a list, of pages as the clients give them, or of JSON Lines; and doubts about the encoding."""
    source = Source(path, path.name, limits(), encoding=encoding)
    with source.open() as file:
        records = [record for value in _values(file.read()) for record in _unwrapped(value)]
    if not records:
        raise Invalid("This file holds no records. Check the filters of the export that made it.")
    return records, source.doubts


def _values(text: str) -> Iterator[Any]:
    at, decoder = 0, json.JSONDecoder()
    while (blank := _BETWEEN.match(text, at)) and blank.end() < len(text):
        try:
            value, at = decoder.raw_decode(text, blank.end())
        except (ValueError, RecursionError) as error:
            raise Invalid(f"This file is not JSON, so nothing was brought in: {error}.") from None
        yield value


def _unwrapped(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        value = next((value[name] for name in LISTS if isinstance(value.get(name), list)), value)
    if isinstance(value, list):
        for each in value:
            yield from _unwrapped(each)
    else:
        yield value


def from_postgres(url: str) -> Iterator[Any]:
    """It joins a namespace's labels with dots, in the column `prefix`."""
    try:
        with psycopg.connect(url, connect_timeout=10) as connection, connection.cursor("items") as cursor:
            for (row,) in cursor.execute("SELECT to_jsonb(store) FROM store ORDER BY updated_at, prefix, key"):
                yield row | {"namespace": row["prefix"].split(".")}
    except psycopg.Error as error:
        reason = str(error).splitlines()[0].replace(url, "the URL")
        raise Invalid(f"The table `store` of LangGraph's PostgresStore cannot be read: {reason}") from None
