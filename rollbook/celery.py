import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "rollbook.settings")

app = Celery("rollbook")
app.config_from_object("django.conf:settings", namespace="CELERY")
