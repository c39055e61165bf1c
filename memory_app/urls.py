from django.urls import URLPattern, path

from memory_app.api import analysis, memories, recall, sessions, store, store_batch
from memory_app.views import current, listing, record
from memory_app.views import sessions as session_pages
from memory_app.views import tidying as analysis_pages

api_routes = [
    path("memories/extract", analysis.MemoryExtract.as_view()),
    path("analysis", analysis.AnalysisBacklog.as_view()),
    path("analysis/retry", analysis.AnalysisRetry.as_view()),
    path("pairs", analysis.PairList.as_view()),
    path("pairs/<id>/settle", analysis.PairSettle.as_view()),
    path("archive-rules", analysis.RuleList.as_view()),
    path("archive-rules/preview", analysis.RulePreview.as_view()),
    path("archive-rules/<id>", analysis.RuleDetail.as_view()),
    path("sessions", sessions.SessionList.as_view()),
    path("sessions/<id>", sessions.SessionDetail.as_view()),
    path("sessions/<id>/history", sessions.SessionHistory.as_view()),
    path("sessions/<id>/close", sessions.SessionClose.as_view()),
    path("sessions/<id>/messages", sessions.MessageList.as_view()),
    path("sessions/<id>/messages/last", sessions.LastMessage.as_view()),
    path("sessions/<id>/recall", sessions.MessageRecall.as_view()),
    path("store/items", store.StoreItems.as_view()),
    path("store/items/search", store.StoreSearch.as_view()),
    path("store/batch", store_batch.StoreBatch.as_view()),
    path("store/namespaces", store.StoreNamespaces.as_view()),
    path("memories", memories.MemoryList.as_view()),
    path("memories/batch", memories.MemoryBatch.as_view()),
    path("memories/recall", recall.MemoryRecall.as_view()),
    path("memories/forget", memories.MemoryForget.as_view()),
    path("memories/<id>", memories.MemoryDetail.as_view()),
    path("memories/<id>/history", memories.MemoryHistory.as_view()),
    path("memories/<id>/restore", memories.MemoryRestore.as_view()),
    path("memories/<id>/outdated", memories.MemoryOutdated.as_view()),
    path("scopes", memories.ScopeTree.as_view()),
]

page_routes: list[URLPattern] = [
    path("tidying", analysis_pages.pair_list, name="pairs"),
    path("tidying/pairs/<id>/settle", analysis_pages.settle, name="pair-settle"),
    path("tidying/pairs/<id>/merge", analysis_pages.merge_form, name="pair-merge"),
    path("tidying/analysis", analysis_pages.failures, name="analysis"),
    path("tidying/analysis/retry", analysis_pages.retry, name="analysis-retry"),
    path("tidying/archiving", analysis_pages.rule_list, name="archive-rules"),
    path("tidying/archiving/new", analysis_pages.rule_form, name="archive-rule-new"),
    path("tidying/archiving/<id>", analysis_pages.rule_form, name="archive-rule"),
    path("tidying/archiving/<id>/delete", analysis_pages.remove_rule, name="archive-rule-delete"),
    path("memories", listing.memory_list, name="memories"),
    path("memories/new", record.add_memory, name="memory-new"),
    path("memories/<id>", record.memory_detail, name="memory"),
    path("memories/<id>/edit", record.edit_memory, name="memory-edit"),
    path("memories/<id>/forget", record.forget, name="memory-forget"),
    path("memories/<id>/restore", record.restore, name="memory-restore"),
    path("memories/<id>/outdated", current.judge, name="memory-judge"),
    path("current", current.current, name="current"),
    path("scopes", listing.tree, name="scopes"),
    path("scopes/forget", listing.forget_scope, name="scope-forget"),
    path("sessions", session_pages.session_list, name="sessions"),
    path("sessions/<uid>", session_pages.session_detail, name="session"),
    path("sessions/<uid>/close", session_pages.close, name="session-close"),
    path("sessions/<uid>/delete", session_pages.delete, name="session-delete"),
]
