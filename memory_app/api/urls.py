from django.urls import path

from memory_app.api import analysis, memories, recall, scopes, sessions, store

api_routes = [
    *analysis.routes,
    *sessions.routes,
    *store.routes,
    path("memories", memories.MemoryList.as_view()),
    path("memories/batch", memories.MemoryBatch.as_view()),
    path("memories/recall", recall.MemoryRecall.as_view()),
    path("memories/forget", memories.MemoryForget.as_view()),
    path("memories/<id>", memories.MemoryDetail.as_view()),
    path("memories/<id>/history", memories.MemoryHistory.as_view()),
    path("memories/<id>/restore", memories.MemoryRestore.as_view()),
    path("scopes", scopes.ScopeTree.as_view()),
]
