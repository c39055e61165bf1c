from django.urls import URLPattern, path

from rollbook.team import api

api_routes = [
    path("me", api.Me.as_view()),
    path("agents", api.AgentList.as_view()),
    path("agents/<name>", api.AgentDetail.as_view()),
    path("agents/<name>/keys", api.AgentKeys.as_view()),
    path("agents/<name>/keys/<id>", api.AgentKey.as_view()),
]
page_routes: list[URLPattern] = []
site_routes: list[URLPattern] = []
