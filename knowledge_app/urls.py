from django.urls import URLPattern, path

from knowledge_app.api import collections, documents, search

api_routes = [
    path("collections", collections.CollectionList.as_view()),
    path("collections/<name>", collections.CollectionDetail.as_view()),
    path("collections/<name>/documents", documents.DocumentList.as_view()),
    path("documents/<id>", documents.DocumentDetail.as_view()),
    path("documents/<id>/chunks", documents.DocumentChunks.as_view()),
    path("documents/<id>/file", documents.DocumentFile.as_view()),
    path("documents/<id>/history", documents.DocumentHistory.as_view()),
    path("documents/<id>/retry", documents.DocumentRetry.as_view()),
    path("knowledge/search", search.KnowledgeSearch.as_view()),
]
page_routes: list[URLPattern] = []
