# Celery looks for tasks in this module alone.
from intake.tasks import alerts, live, uploads

__all__ = ["alerts", "live", "uploads"]
