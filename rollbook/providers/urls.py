from django.urls import URLPattern, path

from rollbook.providers import api

api_routes = [
    path("providers", api.ProviderList.as_view()),
    path("providers/<name>", api.ProviderDetail.as_view()),
    path("providers/<name>/test", api.ProviderTest.as_view()),
    path("usage", api.UsageDetail.as_view()),
    path("usage/cap", api.UsageCap.as_view()),
]
page_routes: list[URLPattern] = []
