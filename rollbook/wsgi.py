import os

from django.core.wsgi import get_wsgi_application

from rollbook_core.base.bodies import with_chunked_bodies

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "rollbook.settings")

application = with_chunked_bodies(get_wsgi_application())
