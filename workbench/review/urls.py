from django.urls import path

from workbench.review import actions, exception, lists

urlpatterns = [
    path("exceptions/", lists.queue, name="exceptions"),
    path("exceptions/news/", lists.news, name="exceptions-news"),
    path("exceptions/preview/", actions.preview, name="exceptions-preview"),
    path("exceptions/bulk/", actions.act_on_many, name="exceptions-bulk"),
    path("exceptions/views/", lists.save_view, name="view-save"),
    path("exceptions/views/<int:view_id>/remove/", lists.remove_view, name="view-remove"),
    path("exceptions/<int:case_id>/", exception.page, name="exception"),
    path("exceptions/<int:case_id>/act/", actions.act, name="exception-act"),
    path("exceptions/<int:case_id>/next/", exception.neighbour, name="exception-next"),
    path("exceptions/<int:case_id>/match/", exception.match_dialog, name="exception-match"),
    path("exceptions/<int:case_id>/attach/", exception.link_dialog, name="exception-link"),
    path("incidents/", lists.incident_list, name="incidents"),
]
