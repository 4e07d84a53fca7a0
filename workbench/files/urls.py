from django.urls import path

from workbench.files import loaded, quarantine, uploads

urlpatterns = [
    path("", loaded.files, name="files"),
    path("<int:batch_id>/", loaded.file, name="file"),
    path("<int:batch_id>/withdraw/", loaded.withdraw, name="file-withdraw"),
    path("uploads/<int:upload_id>/", uploads.upload, name="upload"),
    path("uploads/<int:upload_id>/discard/", uploads.discard, name="upload-discard"),
    path("quarantine/", quarantine.rows, name="quarantine"),
    path("quarantine/<int:row_id>/", quarantine.row, name="quarantined-row"),
]
