from django.urls import URLPattern, path

from memory_app.views import editing, listing, record, scopes

page_routes: list[URLPattern] = [
    path("memories", listing.memory_list, name="memories"),
    path("memories/new", editing.add_memory, name="memory-new"),
    path("memories/<id>", record.memory_detail, name="memory"),
    path("memories/<id>/edit", editing.edit_memory, name="memory-edit"),
    path("memories/<id>/forget", record.forget, name="memory-forget"),
    path("memories/<id>/restore", record.restore, name="memory-restore"),
    path("scopes", scopes.tree, name="scopes"),
    path("scopes/forget", scopes.forget_scope, name="scope-forget"),
]
