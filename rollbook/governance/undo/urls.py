from django.urls import URLPattern, path

from rollbook.governance.undo import api

api_routes = [path("undo", api.UndoView.as_view())]
page_routes: list[URLPattern] = []
