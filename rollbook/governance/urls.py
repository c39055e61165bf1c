from django.urls import path

from rollbook.governance import api
from rollbook.governance.erasure import urls as erasure
from rollbook.governance.undo import urls as undo

api_routes = [
    path("audit", api.EventList.as_view()),
    path("audit/verify", api.Verification.as_view()),
    path("receipts", api.ReceiptList.as_view()),
    path("receipts/<id>", api.ReceiptDetail.as_view()),
    *undo.api_routes,
    *erasure.api_routes,
]
page_routes = [*undo.page_routes, *erasure.page_routes]
