from django.urls import URLPattern, URLResolver, include, path

from workbench import api_docs

api: list[URLPattern | URLResolver] = [
    path("schema/", api_docs.Schema.as_view(), name="api-schema"),
    path("", include("workbench.access.api")),
    path("", include("workbench.agents.api")),
    path("", include("workbench.feeds.api")),
    path("", include("workbench.files.api")),
    path("", include("workbench.settings.api")),
    path("", include("workbench.browse.api")),
    path("", include("workbench.positions.api")),
    path("", include("workbench.today.api")),
    path("", include("workbench.review.api")),
    path("", include("workbench.compliance.api")),
    path("", include("workbench.counterparties.api")),
    path("approvals/", include("workbench.approvals.api")),
    path("rebates/", include("workbench.rebates.api")),
]

urlpatterns = [
    # Addresses are tried in turn, and programs ask far more often than people.
    path("api/v1/", include(api)),
    path("", include("workbench.today.views")),
    path("", include("workbench.browse.views")),
    path("", include("workbench.positions.views")),
    path("", include("workbench.review.urls")),
    path("", include("workbench.compliance.urls")),
    path("", include("workbench.counterparties.views")),
    path("approvals/", include("workbench.approvals.views")),
    path("accounts/", include("workbench.access.urls")),
    path("settings/", include("workbench.access.views")),
    path("settings/", include("workbench.settings.views")),
    path("", include("workbench.feeds.views")),
    path("files/", include("workbench.files.urls")),
    path("", include("workbench.agents.views")),
    path("rebates/", include("workbench.rebates.urls")),
    path("api/", api_docs.docs, name="api-docs"),
]

handler500 = "workbench.kit.refusals.server_error"
