from django.urls import path

from rollbook.providers import api
from rollbook.providers.views import providers, usage

api_routes = [
    path("providers", api.ProviderList.as_view()),
    path("providers/<name>", api.ProviderDetail.as_view()),
    path("providers/<name>/test", api.ProviderTest.as_view()),
    path("usage", api.UsageDetail.as_view()),
    path("usage/cap", api.UsageCap.as_view()),
]
page_routes = [
    path("providers", providers.provider_list, name="providers"),
    path("providers/new", providers.new_provider, name="provider-new"),
    path("providers/<name>/edit", providers.edit_provider, name="provider-edit"),
    path("providers/<name>/test", providers.run_trial, name="provider-test"),
    path("providers/<name>/delete", providers.remove_provider, name="provider-delete"),
    path("usage", usage.usage, name="usage"),
]
