from django.urls import path

from knowledge_app.api import collections, documents, search, sites
from knowledge_app.views import collections as collection_pages
from knowledge_app.views import documents as document_pages
from knowledge_app.views import playground
from knowledge_app.views import sites as site_pages

api_routes = [
    path("collections", collections.CollectionList.as_view()),
    path("collections/<name>", collections.CollectionDetail.as_view()),
    path("collections/<name>/documents", documents.DocumentList.as_view()),
    path("documents/<id>", documents.DocumentDetail.as_view()),
    path("documents/<id>/chunks", documents.DocumentChunks.as_view()),
    path("documents/<id>/file", documents.DocumentFile.as_view()),
    path("documents/<id>/history", documents.DocumentHistory.as_view()),
    path("documents/<id>/retry", documents.DocumentRetry.as_view()),
    path("documents/<id>/reread", documents.DocumentReread.as_view()),
    path("documents/<id>/replace", documents.DocumentReplace.as_view()),
    path("collections/<name>/sites", sites.SiteList.as_view()),
    path("sites/<id>", sites.SiteDetail.as_view()),
    path("sites/<id>/refresh", sites.SiteRefresh.as_view()),
    path("knowledge/reread", documents.KnowledgeReread.as_view()),
    path("knowledge/search", search.KnowledgeSearch.as_view()),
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
    path("knowledge/documents/<id>/page", document_pages.page_picture, name="document-page"),
    path("knowledge/documents/<id>/replace", document_pages.replace, name="document-replace"),
    path("knowledge/documents/<id>/reread", document_pages.reread, name="document-reread"),
    path("knowledge/documents/<id>/title", document_pages.rename, name="document-rename"),
    path("knowledge/reread", collection_pages.reread, name="knowledge-reread"),
    path("knowledge/collections/<name>/sites", site_pages.sites, name="collection-sites"),
    path("knowledge/sites/<id>/refresh", site_pages.refresh, name="site-refresh"),
    path("knowledge/sites/<id>/delete", site_pages.remove, name="site-delete"),
    path("playground/knowledge", playground.playground, name="playground-knowledge"),
]
