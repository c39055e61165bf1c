from django.urls import URLPattern, path

from context_app import api, views
from context_app.mcp.views import McpView

api_routes = [
    path("turns", api.TurnList.as_view()),
    path("context", api.ContextView.as_view()),
    path("context/settings", api.ContextSettings.as_view()),
]
site_routes: list[URLPattern] = [path("mcp", McpView.as_view())]
page_routes = [
    path("playground/context", views.playground, name="playground-context"),
    path("playground/context/tokenizer", views.choose_tokenizer, name="tokenizer"),
]
