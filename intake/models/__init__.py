from intake.models.alerts import Alert, Delivery, Notice
from intake.models.service import Bookmark, Fault, Pulse, WatchedFile
from intake.models.uploads import Piece, Upload, UploadedFile

__all__ = [
    "Alert",
    "Bookmark",
    "Delivery",
    "Fault",
    "Notice",
    "Piece",
    "Pulse",
    "Upload",
    "UploadedFile",
    "WatchedFile",
]
