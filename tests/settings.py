"""The product's settings, on a throwaway home. `conftest.py` starts its PostgreSQL."""

import atexit
import gc
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("ROLLBOOK_") and name != "ROLLBOOK_CACHE"]:
    del os.environ[name]
os.environ.pop("DATABASE_URL", None)
os.environ.pop("REDIS_URL", None)
os.environ["ROLLBOOK_HOME"] = tempfile.mkdtemp(prefix="rollbook-test-")
atexit.register(shutil.rmtree, os.environ["ROLLBOOK_HOME"], ignore_errors=True)
# All tests come from one address.
os.environ["ROLLBOOK_LIMIT_UNKNOWN_KEYS_PER_MINUTE"] = "100000"
# Tests run side by side, so threads that spin while they wait for work would only take the cores from each other.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["TOKENIZERS_PARALLELISM"] = "false"
# At Python's own rate, collecting garbage takes a sixth of the run.
gc.set_threshold(100_000)

from rollbook.settings import *  # noqa: E402, F403

# No broker runs here, so tests run their jobs with `team.run_jobs()`. Delivery is tested against a real server.
ALLOWED_HOSTS = ["*"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
# Django's test client calls http://testserver, which is neither TLS nor localhost.
os.environ["AUTHLIB_INSECURE_TRANSPORT"] = "1"
