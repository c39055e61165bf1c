from django.urls import path

from rollbook.governance.undo import api, views

api_routes = [path("undo", api.UndoView.as_view())]
page_routes = [
    path("undo", views.choose, name="undo"),
    path("undo/<id>", views.run_page, name="undo-run"),
]
