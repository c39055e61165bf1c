from django.urls import path

from governance_app import api
from governance_app.views import erasure, export, masking, receipts, trail, undo

api_routes = [
    path("audit", api.EventList.as_view()),
    path("audit/verify", api.Verification.as_view()),
    path("receipts", api.ReceiptList.as_view()),
    path("receipts/<id>", api.ReceiptDetail.as_view()),
    path("undo", api.UndoView.as_view()),
    path("masking", api.MaskingPolicy.as_view()),
    path("erasures", api.ErasureList.as_view()),
    path("erasures/<id>/review", api.ErasureReview.as_view()),
    path("entities/<type>/<key>/export", api.PersonExport.as_view()),
]
page_routes = [
    path("audit", trail.trail, name="trail"),
    path("audit/csv", trail.trail_csv, name="trail-csv"),
    path("audit/verify", trail.verification, name="verification"),
    path("audit/events/<id>", trail.event_detail, name="event"),
    path("receipts", receipts.receipt_list, name="receipts"),
    path("receipts/served/<id>", receipts.served_in, name="served-in"),
    path("receipts/<id>", receipts.receipt_detail, name="receipt"),
    path("masking", masking.policy, name="masking"),
    path("export", export.export, name="export"),
    path("export/person", export.person, name="export-person"),
    path("undo", undo.choose, name="undo"),
    path("undo/<id>", undo.run_page, name="undo-run"),
    path("erasures", erasure.choose, name="erasure"),
    path("erasures/<id>", erasure.run_page, name="erasure-run"),
    path("erasures/<id>/review", erasure.review, name="erasure-review"),
    path("erasures/<id>/certificate", erasure.certificate, name="erasure-certificate"),
]
