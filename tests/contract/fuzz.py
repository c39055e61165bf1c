"""Schemathesis over the whole committed schema, against a real server. `make fuzz` runs it.

Each operation has a tenant of its own, so nothing that one does to a key or a setting can blunt the next. Generated
requests rarely get past the first look-up, so their values are also grafted into a request that is known to succeed.
"""

import json
import os
import random
from copy import deepcopy
from dataclasses import replace
from itertools import chain

import pytest
import requests
import schemathesis
import yaml
from schemathesis.core.failures import FailureGroup

from rollbook_core.tenants.jobs.models import Job
from tests.contract.examples import EXAMPLES, inputs_of
from tests.contract.world import World
from tests.served import CHECKOUT

EXAMPLES_EACH = int(os.environ.get("FUZZ_EXAMPLES") or 5)
SEED = int(os.environ.get("FUZZ_SEED") or 1)
CHECKS = (
    *("not_a_server_error", "status_code_conformance", "content_type_conformance", "response_headers_conformance"),
    *("response_schema_conformance", "negative_data_rejection", "unsupported_method", "allow_header_conformance"),
)
ADDRESSES = ("url", "base_url")
"""The fields that make the server call out. They only ever hold the scripted provider's address."""
NOISE = "".join(random.Random(0).choices("abcdefghijklmnopqrstuvwxyz0123456789", k=5_000))
FIRST, LAST = "0001-01-01T00:00:00", "9999-12-31T23:59:59"
EXTREMES = {
    "date-time": [f"{FIRST}+14:00", f"{FIRST}Z", f"{LAST}-12:00", f"{LAST}Z"],
    "integer": [2**31, 2**63, -(2**63)],
    "number": [1e308, 5e-324, 10**400],
    "string": [NOISE],
    "array": [[NOISE]],
    "object": [{NOISE: 10**400}],
}
"""Each field gets those of its type, which chance would seldom pick. Noise does not compress to fit an index."""
ODD_VALUES = [*chain(*EXTREMES.values()), " ", "%", "\\", "a/", "/", "*", "İß😀", 0, -1, None, [], {}, [[]], [None]]


RAW = yaml.safe_load((CHECKOUT / "docs/openapi.yaml").read_text())


def load_schema():
    raw = deepcopy(RAW)
    # The published schema leaves room for new fields. Here, a field that it does not describe is a mismatch.
    for name, shape in raw["components"]["schemas"].items():
        if name != "ProblemOutput":
            shape.setdefault("additionalProperties", False)
    config = {
        "seed": SEED,
        "generation": {
            "mode": "all",
            "max-examples": EXAMPLES_EACH,
            "no-shrink": True,
            "database": "none",
            "with-security-parameters": False,
        },
        "phases": {"coverage": {"unexpected-methods": ["TRACE"]}},
        "checks": {"enabled": False, **{name: {"enabled": True} for name in CHECKS}},
        "suppress-health-check": ["all"],
    }
    config["checks"]["negative_data_rejection"]["expected-statuses"] = ["4xx"]
    return schemathesis.openapi.from_dict(raw, config=schemathesis.Config.from_dict(config))


schema = load_schema()


class Run:
    """The requests of one operation. Faults are collected, since the tenant changes and a replay would differ."""

    def __init__(self, server):
        self.server, self.world = server, World(server.provider)
        self.random = random.Random(SEED)
        self.session = requests.Session()
        self.session.trust_env = False
        self.faults, self.statuses = {}, []

    def try_all(self, case):
        operation = case.operation
        examples = [each for each in EXAMPLES if (each.method.lower(), each.route) == (operation.method, case.path)]
        if not self.statuses:
            self.begin(operation, examples)
        example = self.random.choice(examples)
        if not blames_the_path(case) and self.random.random() < 0.9:
            case.path_parameters = self.case_of(operation, example).path_parameters
        self.send(case)
        if (example.query or example.body) and case.meta.phase.name.value != "coverage":
            self.send(self.grafted(self.case_of(operation, example), case))

    def begin(self, operation, examples):
        for example in examples:
            assert self.send(self.case_of(operation, example)) < 300, example
        assert self.send(self.case_of(operation, examples[0]), key="rb_unknown") == 401
        for part, name, shape in inputs_of(RAW["paths"][operation.path][operation.method], RAW):
            kind = "date-time" if shape.get("format") == "date-time" else shape.get("type")
            for value in EXTREMES.get(kind, []) if name != "file" else []:
                example = examples[0]
                value = value if part == "body" and not example.is_form else as_text(value)
                changed = replace(example, **{part: (getattr(example, part) or {}) | {name: value}})
                self.send(self.case_of(operation, changed))

    def case_of(self, operation, example):
        filled = example.filled(self.world.__getitem__)
        parts = zip(operation.path.split("/"), f"/api/v1{filled.path}".split("/"), strict=True)
        path = {name.strip("{}"): value for name, value in parts if name.startswith("{")}
        media_type = "multipart/form-data" if filled.is_form else "application/json"
        body = {"body": filled.body, "media_type": media_type} if filled.body else {}
        return operation.Case(path_parameters=path, query=filled.query, **body)

    def grafted(self, known, generated):
        """The known request with one field of the generated one, or with one value replaced."""
        part = "body" if isinstance(known.body, dict) else "query"
        target, source = getattr(known, part), deepcopy(getattr(generated, part))
        fields = [name for name in source if name != "file"] if isinstance(source, dict) else []
        if generated.media_type != known.media_type:
            fields = []
        if fields and self.random.random() < 0.3:
            name = self.random.choice(fields)
            target[name] = source[name]
            return known
        values = [holder[key] for holder, key in places(source) if not holds_bytes(holder[key])]
        value = deepcopy(self.random.choice(values if values and self.random.random() < 0.3 else ODD_VALUES))
        holder, key = self.random.choice([*places(target), *((target, name) for name in fields)])
        if key != "file":
            holder[key] = value if part == "body" and known.media_type == "application/json" else as_text(value)
        return known

    def send(self, case, key=None):
        self.pin_addresses(case)
        headers = {"Authorization": f"Bearer {key or self.world.admin.key}"}
        response = case.call(self.server.url, self.session, headers, allow_redirects=False, timeout=300)
        self.statuses.append(response.status_code)
        try:
            case.validate_response(response)
        except FailureGroup as found:
            self.faults.setdefault(found.exceptions[0].message[:60], found.message[:3_000])
        if response.status_code < 300:
            self.world.drop_spares()
        return response.status_code

    def pin_addresses(self, case):
        """Only what JSON holds as another type than text stays: the serializer refuses it unread."""
        for name in ADDRESSES if isinstance(case.body, dict) else ():
            if name in case.body and (isinstance(case.body[name], str) or case.media_type != "application/json"):
                case.body = case.body | {name: self.world[name] if case.body[name] != "" else ""}


def blames_the_path(case):
    components = case.meta.components.items()
    return any(place.value == "path" and component.mode.is_negative for place, component in components)


def places(value):
    """Each value inside a JSON value, as what holds it and its key there."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def holds_bytes(value):
    plain = (str, int, float, bool, dict, list, type(None))
    leaves = [value, *(holder[key] for holder, key in places(value))]
    return any(type(leaf) not in plain for leaf in leaves)


def as_text(value):
    return (value if isinstance(value, str) else json.dumps(value, default=str)).encode(errors="replace").decode()


@pytest.fixture
def run(server):
    logged = server.log.stat().st_size
    run = Run(server)
    with run.session:
        yield run
    team = run.world.team
    team.run_jobs()
    with team.transaction():
        assert list(Job.objects.filter(error__code="error").values_list("kind", "payload")) == []
    assert server.escapes.read_text() == ""
    assert not run.faults, "\n".join([*run.faults.values(), server.log.read_bytes()[logged:][-8_000:].decode()])
    assert run.statuses.count(401) == 1, "The key stopped working, so what followed tested nothing."
    assert 429 not in run.statuses
    print(f"{len(run.statuses)} requests, {sum(status < 300 for status in run.statuses)} successful")


@schema.parametrize()
def test_operation(case, run):
    run.try_all(case)
