from django.urls import path

from memory_app.views.analysis import archiving, backlog, pairs

page_routes = [
    path("tidying", pairs.pair_list, name="pairs"),
    path("tidying/pairs/<id>/settle", pairs.settle, name="pair-settle"),
    path("tidying/pairs/<id>/merge", pairs.merge_form, name="pair-merge"),
    path("tidying/analysis", backlog.failures, name="analysis"),
    path("tidying/analysis/retry", backlog.retry, name="analysis-retry"),
    path("tidying/archiving", archiving.rule_list, name="archive-rules"),
    path("tidying/archiving/new", archiving.rule_form, name="archive-rule-new"),
    path("tidying/archiving/<id>", archiving.rule_form, name="archive-rule"),
    path("tidying/archiving/<id>/delete", archiving.remove_rule, name="archive-rule-delete"),
]
