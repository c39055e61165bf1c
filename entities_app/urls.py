from django.urls import URLPattern, path

from entities_app.api import files as files_api
from entities_app.api import proposals as proposals_api
from entities_app.api import records, relations
from entities_app.api import types as types_api
from entities_app.views import (
    actions,
    bulk,
    editing,
    files,
    filters,
    listing,
    merging,
    owners,
    proposals,
    record,
    types,
)

api_routes = [
    path("entity-types", types_api.EntityTypeList.as_view()),
    path("entity-types/<type>", types_api.EntityTypeDetail.as_view()),
    path("entities", records.EntityList.as_view()),
    path("entities/search", records.EntitySearch.as_view()),
    path("entities/import", files_api.EntityImport.as_view()),
    path("entities/export", files_api.EntityExport.as_view()),
    path("entities/transfer", records.EntityTransferAll.as_view()),
    path("entities/duplicates", relations.TypeDuplicates.as_view()),
    path("entities/<id>", records.EntityById.as_view()),
    path("entities/<type>/<key>", records.EntityDetail.as_view()),
    path("entities/<type>/<key>/transfer", records.EntityTransfer.as_view()),
    path("entities/<type>/<key>/proposals", proposals_api.EntityProposals.as_view()),
    path("entities/<type>/<key>/history", records.EntityHistory.as_view()),
    path("entities/<type>/<key>/revert", records.EntityRevert.as_view()),
    path("entities/<type>/<key>/related", relations.EntityRelated.as_view()),
    path("entities/<type>/<key>/duplicates", relations.EntityDuplicates.as_view()),
    path("entities/<type>/<key>/distinct", relations.EntityDistinct.as_view()),
    path("entities/<type>/<key>/merge", relations.EntityMerge.as_view()),
    path("proposals", proposals_api.ProposalList.as_view()),
    path("proposals/<id>", proposals_api.ProposalDetail.as_view()),
    path("proposals/<id>/accept", proposals_api.ProposalAccept.as_view()),
    path("proposals/<id>/reject", proposals_api.ProposalReject.as_view()),
    path("proposals/<id>/withdraw", proposals_api.ProposalWithdraw.as_view()),
]

# Keys stand only after `records/`, and types only after `entities/`, so neither can be taken for a page's name.
RECORD = "entities/<type>/records/<key>"

page_routes: list[URLPattern] = [
    path("entities/<type>", listing.record_list, name="entities"),
    path("entities/<type>/new", editing.add_record, name="entity-new"),
    path("entities/<type>/filter", filters.add_filter, name="entity-filter"),
    path("entities/<type>/change", bulk.change_many, name="entity-bulk"),
    path("entities/<type>/views", listing.add_view, name="entity-view-save"),
    path("entities/<type>/views/delete", listing.remove_view, name="entity-view-delete"),
    path("entities/<type>/export", files.export, name="entity-export"),
    path("entities/<type>/import", files.upload, name="entity-import"),
    path("entities/<type>/import/<upload>", files.columns, name="entity-import-columns"),
    path("entities/<type>/import/<upload>/<job>", files.run, name="entity-import-run"),
    path("entities/<type>/duplicates", merging.duplicates, name="entity-duplicates"),
    path("entities/<type>/settings", types.edit_type, name="entity-type"),
    path("entities/<type>/delete", types.remove_type, name="entity-type-delete"),
    path(RECORD, record.record_page, name="entity"),
    path(f"{RECORD}/value", record.one_value, name="entity-value"),
    path(f"{RECORD}/edit", editing.edit_value, name="entity-edit"),
    path(f"{RECORD}/move", editing.move_card, name="entity-move"),
    path(f"{RECORD}/archive", actions.archive, name="entity-archive"),
    path(f"{RECORD}/transfer", actions.transfer, name="entity-transfer"),
    path(f"{RECORD}/topic", actions.link_topic, name="entity-topic"),
    path(f"{RECORD}/revert", actions.revert, name="entity-revert"),
    path(f"{RECORD}/merge", merging.merge, name="entity-merge"),
    path(f"{RECORD}/unmerge", merging.unmerge, name="entity-unmerge"),
    path(f"{RECORD}/distinct", merging.dismiss, name="entity-distinct"),
    path("entity-options", listing.options, name="entity-options"),
    path("proposals", proposals.inbox, name="proposals"),
    path("proposals/<id>/accept", proposals.accept, name="proposal-accept"),
    path("proposals/<id>/reject", proposals.reject, name="proposal-reject"),
    path("proposals/<id>/withdraw", proposals.withdraw, name="proposal-withdraw"),
    path("types", types.type_list, name="entity-types"),
    path("types/new", types.add_type, name="entity-type-new"),
    path("types/owners", owners.owner_list, name="entity-owners"),
    path("types/owners/move", owners.move_records, name="entity-owners-move"),
]
