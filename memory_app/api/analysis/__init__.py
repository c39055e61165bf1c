from django.urls import path

from memory_app.api.analysis import archiving, backlog, extraction, pairs

routes = [
    path("memories/extract", extraction.MemoryExtract.as_view()),
    path("analysis", backlog.AnalysisBacklog.as_view()),
    path("analysis/retry", backlog.AnalysisRetry.as_view()),
    path("pairs", pairs.PairList.as_view()),
    path("pairs/<id>/settle", pairs.PairSettle.as_view()),
    path("archive-rules", archiving.RuleList.as_view()),
    path("archive-rules/preview", archiving.RulePreview.as_view()),
    path("archive-rules/<id>", archiving.RuleDetail.as_view()),
]
