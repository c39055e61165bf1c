from django.urls import path

from knowledge_app.api import collections, documents, search
from knowledge_app.views import adding, playground
from knowledge_app.views import collections as collection_pages
from knowledge_app.views import documents as document_pages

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

page_routes = [
    path("knowledge", collection_pages.collections, name="collections"),
    path("knowledge/new", collection_pages.new_collection, name="collection-new"),
    path("knowledge/collections/<name>", document_pages.documents, name="collection"),
    path("knowledge/collections/<name>/settings", collection_pages.collection_settings, name="collection-settings"),
    path("knowledge/collections/<name>/delete", collection_pages.remove_collection, name="collection-delete"),
    path("knowledge/collections/<name>/upload", adding.upload, name="collection-upload"),
    path("knowledge/collections/<name>/text", adding.paste_text, name="collection-text"),
    path("knowledge/collections/<name>/url", adding.fetch_url, name="collection-url"),
    path("knowledge/documents/<id>", document_pages.document, name="document"),
    path("knowledge/documents/<id>/file", document_pages.original, name="document-file"),
    path("knowledge/documents/<id>/retry", document_pages.retry, name="document-retry"),
    path("knowledge/documents/<id>/delete", document_pages.remove_document, name="document-delete"),
    path("playground/knowledge", playground.playground, name="playground-knowledge"),
]
