"""The Django project: its settings, URLs, entry points and command line."""

import os

# Ranking multiplies small matrices. Threads that spin for them would only take the cores from other requests.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
