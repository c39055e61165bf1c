from django.urls import path

from knowledge_app import api
from knowledge_app.views import collections as collection_pages
from knowledge_app.views import documents as document_pages
from knowledge_app.views import playground

api_routes = [
    path("collections", api.CollectionList.as_view()),
    path("collections/<name>", api.CollectionDetail.as_view()),
    path("collections/<name>/documents", api.DocumentList.as_view()),
    path("documents/<id>", api.DocumentDetail.as_view()),
    path("documents/<id>/chunks", api.DocumentChunks.as_view()),
    path("documents/<id>/file", api.DocumentFile.as_view()),
    path("documents/<id>/history", api.DocumentHistory.as_view()),
    path("documents/<id>/retry", api.DocumentRetry.as_view()),
    path("knowledge/search", api.KnowledgeSearch.as_view()),
]

page_routes = [
    path("knowledge", collection_pages.collections, name="collections"),
    path("knowledge/new", collection_pages.new_collection, name="collection-new"),
    path("knowledge/collections/<name>", document_pages.documents, name="collection"),
    path("knowledge/collections/<name>/settings", collection_pages.collection_settings, name="collection-settings"),
    path("knowledge/collections/<name>/delete", collection_pages.remove_collection, name="collection-delete"),
    path("knowledge/collections/<name>/upload", document_pages.upload, name="collection-upload"),
    path("knowledge/collections/<name>/text", document_pages.paste_text, name="collection-text"),
    path("knowledge/collections/<name>/url", document_pages.fetch_url, name="collection-url"),
    path("knowledge/documents/<id>", document_pages.document, name="document"),
    path("knowledge/documents/<id>/file", document_pages.original, name="document-file"),
    path("knowledge/documents/<id>/retry", document_pages.retry, name="document-retry"),
    path("knowledge/documents/<id>/delete", document_pages.remove_document, name="document-delete"),
    path("playground/knowledge", playground.playground, name="playground-knowledge"),
]
