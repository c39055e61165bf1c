from django.urls import path

from rollbook.governance.erasure import api, views

api_routes = [path("erasures", api.ErasureList.as_view())]
page_routes = [
    path("erasures", views.choose, name="erasure"),
    path("erasures/<id>", views.run_page, name="erasure-run"),
    path("erasures/<id>/certificate", views.certificate, name="erasure-certificate"),
]
