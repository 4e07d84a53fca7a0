# Celery looks for tasks in this module alone.
from intake.tasks import live, uploads

__all__ = ["live", "uploads"]
