from django.urls import path

from rollbook.context import api, views

api_routes = [path("context", api.ContextView.as_view())]
page_routes = [path("playground/context", views.playground, name="playground-context")]
