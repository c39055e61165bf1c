"""Another process on the tests' database: it reads a request from each line, and answers with a line."""

import json
import sys

import django

if __name__ == "__main__":
    django.setup()
    from tests.cast import Api

    for line in sys.stdin:
        key, method, path, body = json.loads(line)
        response = Api(key).send(method, path, body)
        print(json.dumps([response.status_code, response.json() if response.content else None]), flush=True)
