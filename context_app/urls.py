from django.urls import URLPattern, path

from context_app import api, views
from context_app.mcp.views import McpView
from context_app.oauth import views as oauth

api_routes = [
    path("turns", api.TurnList.as_view()),
    path("context", api.ContextView.as_view()),
    path("context/settings", api.ContextSettings.as_view()),
]
site_routes: list[URLPattern] = [
    path("mcp", McpView.as_view()),
    path(".well-known/oauth-protected-resource", oauth.resource_metadata),
    path(".well-known/oauth-protected-resource/mcp", oauth.resource_metadata),
    path(".well-known/oauth-authorization-server", oauth.server_metadata),
    path("oauth/register", oauth.register),
    path("oauth/authorize", oauth.choose_tenant, name="oauth-authorize"),
    path("oauth/token", oauth.token),
]
page_routes = [
    path("assistants", oauth.assistant_list, name="assistants"),
    path("assistants/connect", oauth.consent, name="assistant-consent"),
    path("assistants/<id>/revoke", oauth.revoke, name="assistant-revoke"),
    path("playground/context", views.playground, name="playground-context"),
    path("playground/context/tokenizer", views.choose_tokenizer, name="tokenizer"),
]
