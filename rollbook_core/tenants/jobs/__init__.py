"""Background work. A job is a row written with its cause; Celery only delivers its id."""
