from django.urls import path

from rollbook_core.providers.admin import api, views

api_routes = [
    path("providers", api.ProviderList.as_view()),
    path("providers/<name>", api.ProviderDetail.as_view()),
    path("providers/<name>/test", api.ProviderTest.as_view()),
    path("usage", api.UsageDetail.as_view()),
    path("usage/cap", api.UsageCap.as_view()),
]
page_routes = [
    path("providers", views.provider_list, name="providers"),
    path("providers/new", views.new_provider, name="provider-new"),
    path("providers/<name>/edit", views.edit_provider, name="provider-edit"),
    path("providers/<name>/test", views.run_trial, name="provider-test"),
    path("providers/<name>/delete", views.remove_provider, name="provider-delete"),
    path("embedder", views.choose_embedder, name="embedder"),
    path("usage", views.usage, name="usage"),
]
