from django.urls import path

from workbench.rebates import acting, reading, terms

# Names and deal ids may hold any character, so they go in the query and not in the path.
urlpatterns = [
    path("", reading.partner_list, name="rebates"),
    path("partner/", reading.partner, name="rebate-partner"),
    path("partner/terms/", terms.partner, name="rebate-partner-terms"),
    path("statements/", reading.statement_list, name="rebate-statements"),
    path("statements/<int:statement_id>/", reading.statement, name="rebate-statement"),
    path("statements/<int:statement_id>/checks/", reading.check_list, name="rebate-checks"),
    path("statements/<int:statement_id>/decide/", acting.decide_change, name="rebate-decide"),
    path("statements/<int:statement_id>/document/", reading.document, name="rebate-document"),
    path("payouts/", reading.payouts, name="rebate-payouts"),
    path("periods/", reading.period_list, name="rebate-periods"),
    path("periods/close/", acting.close_period, name="rebate-close"),
    path("programmes/", reading.programme_list, name="rebate-programmes"),
    path("programmes/terms/", terms.programme, name="rebate-programme-terms"),
    path("held/", reading.held_list, name="rebate-held"),
    path("held/dismiss/", acting.dismiss, name="rebate-dismiss"),
    path("held/<int:row_id>/accept/", acting.accept, name="rebate-accept"),
    path("dismissed/", reading.dismissed_list, name="rebate-dismissed"),
    path("dismissed/restore/", acting.restore, name="rebate-restore"),
    path("deal/", reading.deal, name="rebate-deal"),
    path("export/", reading.export, name="rebate-export"),
]
