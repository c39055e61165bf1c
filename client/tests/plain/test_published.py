import json
import re
import subprocess

import pytest
from published import CHECKOUT, output_of, python_of, run_example, snippet


def test_the_curl_snippet_remembers_and_recalls(server, key):
    output = subprocess.check_output(["sh", "-ec", snippet("with_curl.sh", server.url, key)], text=True)
    stored, end = json.JSONDecoder().raw_decode(output)
    assert json.loads(output[end:])["results"][0]["id"] == stored["id"]


def test_the_python_snippet_remembers_and_recalls(server, key):
    assert output_of(snippet("with_python.py", server.url, key)).startswith("The launch moved to 3 March.")


@pytest.mark.parametrize("page", ["docs/guides/client.md", "client/README.md"])
def test_the_code_of_a_page_runs(key, page):
    assert output_of(python_of(page)).startswith("Lan prefers email to calls.")


def test_the_tutorial_prints_what_it_says(as_admin):
    page = "docs/tutorial.md"
    shown = re.findall(r"^```text\n(.*?)^```", (CHECKOUT / page).read_text(), re.DOTALL | re.MULTILINE)
    assert undated(output_of(python_of(page))).splitlines() == undated("".join(shown)).splitlines()


def undated(text):
    return re.sub(r"\d{4}-\d\d-\d\d", "DAY", text)


def test_the_plain_script_runs_twice_without_a_model(key, model):
    for _ in range(2):
        output = run_example("plain_script")
        assert "Recalled: Acme wants its invoices in euros." in output
        assert "tier: gold" in output
        assert "user: Which currency" in output
    assert model.prompts == []
