from django.urls import path

from rollbook.governance import api
from rollbook.governance.erasure import urls as erasure
from rollbook.governance.undo import urls as undo
from rollbook.governance.views import export, receipts, trail

api_routes = [
    path("audit", api.EventList.as_view()),
    path("audit/verify", api.Verification.as_view()),
    path("receipts", api.ReceiptList.as_view()),
    path("receipts/<id>", api.ReceiptDetail.as_view()),
    *undo.api_routes,
    *erasure.api_routes,
]
page_routes = [
    path("audit", trail.trail, name="trail"),
    path("audit/csv", trail.trail_csv, name="trail-csv"),
    path("audit/verify", trail.verification, name="verification"),
    path("audit/events/<id>", trail.event_detail, name="event"),
    path("receipts", receipts.receipt_list, name="receipts"),
    path("receipts/served/<id>", receipts.served_in, name="served-in"),
    path("receipts/<id>", receipts.receipt_detail, name="receipt"),
    path("export", export.export, name="export"),
    *undo.page_routes,
    *erasure.page_routes,
]
