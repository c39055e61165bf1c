from django.urls import URLPattern, path

from rollbook.governance import api

api_routes = [
    path("audit", api.EventList.as_view()),
    path("receipts", api.ReceiptList.as_view()),
    path("receipts/<id>", api.ReceiptDetail.as_view()),
]
page_routes: list[URLPattern] = []
