"""The entry point for web servers."""

import gc
from importlib import import_module

from django.core.wsgi import get_wsgi_application

# Names the settings, and gives views a broker to send to.
import_module("tieout.celery")

application = get_wsgi_application()
# Now, so that the first request does not wait for it.
import_module("tieout.urls")
# A full collection of the imported modules takes longer than most pages, and would fall on a random request.
gc.freeze()
