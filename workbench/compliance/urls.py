from django.urls import path

from workbench.compliance import days, history, proof, reports

urlpatterns = [
    path("audit/", proof.overview, name="audit"),
    path("audit/pack/", proof.pack, name="audit-pack"),
    path("audit/public-key/", proof.public_key, name="audit-key"),
    path("trail/", history.entries, name="trail"),
    path("trail/<int:seq>/", history.entry, name="trail-entry"),
    path("trail/order/<path:key>/", history.order, name="order-story"),
    path("as-of/", history.as_of, name="as-of"),
    path("as-of/risk/", history.as_of, {"table": "risk"}, name="as-of-risk"),
    path("as-of/fills/", history.as_of, {"table": "fills"}, name="as-of-fills"),
    path("sign-off/", days.listing, name="sign-offs"),
    path("sign-off/answer/<day>/<path:venue>/", days.answer, name="sign-off-answer"),
    path("sign-off/<day>/<path:venue>/", days.one, name="sign-off"),
    path("reports/", reports.report, name="reports"),
    path("reports/<name>/", reports.report, name="report"),
]
