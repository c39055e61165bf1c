"""The npm package as its users get it: packed, installed, compiled against, and run against a real server."""

import json
import os
import re
import shutil
import subprocess

import pytest
from published import CHECKOUT

PACKAGE = CHECKOUT / "client-js"
# Below the package, so that Node finds the frameworks among its development dependencies.
CONSUMER = PACKAGE / ".consumer"


def run(*command, cwd=CONSUMER, **variables):
    done = subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module", autouse=True)
def installed():
    shutil.rmtree(CONSUMER, ignore_errors=True)
    shutil.copytree(PACKAGE / "tests", CONSUMER)
    manual = re.findall(
        r"^```ts\n(.*?)^```", (CHECKOUT / "docs/guides/typescript.md").read_text(), re.DOTALL | re.MULTILINE
    )
    (CONSUMER / "manual.ts").write_text("\n".join(manual))
    (CONSUMER / "package.json").write_text(json.dumps({"type": "module", "private": True}))
    options = {"extends": "../tsconfig.json", "compilerOptions": {"outDir": "out", "declaration": False}}
    (CONSUMER / "tsconfig.json").write_text(json.dumps(options | {"include": ["*.ts"]}))
    run("npm", "pack", "--pack-destination", CONSUMER, cwd=PACKAGE)
    run("npm", "install", "--offline", "--legacy-peer-deps", "--no-audit", "--no-fund", *CONSUMER.glob("*.tgz"))
    run(PACKAGE / "node_modules/.bin/tsc")


@pytest.mark.parametrize("name", sorted(path.stem for path in PACKAGE.glob("tests/*.test.ts")))
def test_in_node(server, key, tmp_path, name):
    run("node", f"out/{name}.js", ADMIN_KEY=server.admin_key, MEM0_TELEMETRY="false", MEM0_DIR=str(tmp_path))


def test_the_code_of_the_manual_runs(key):
    output = run("node", "out/manual.js")
    assert output.startswith("Lan prefers email to calls.")
    assert "peanuts" in output
    assert "Loves phở" in output
