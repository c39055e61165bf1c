from django.urls import path

from entities_app.api import files, history, proposals, records, relations, search, types

api_routes = [
    path("entity-types", types.EntityTypeList.as_view()),
    path("entity-types/<type>", types.EntityTypeDetail.as_view()),
    path("entities", records.EntityList.as_view()),
    path("entities/search", search.EntitySearch.as_view()),
    path("entities/import", files.EntityImport.as_view()),
    path("entities/export", files.EntityExport.as_view()),
    path("entities/transfer", records.EntityTransferAll.as_view()),
    path("entities/duplicates", relations.TypeDuplicates.as_view()),
    path("entities/<type>/<key>", records.EntityDetail.as_view()),
    path("entities/<type>/<key>/transfer", records.EntityTransfer.as_view()),
    path("entities/<type>/<key>/proposals", proposals.EntityProposals.as_view()),
    path("entities/<type>/<key>/history", history.EntityHistory.as_view()),
    path("entities/<type>/<key>/revert", history.EntityRevert.as_view()),
    path("entities/<type>/<key>/related", relations.EntityRelated.as_view()),
    path("entities/<type>/<key>/duplicates", relations.EntityDuplicates.as_view()),
    path("entities/<type>/<key>/distinct", relations.EntityDistinct.as_view()),
    path("entities/<type>/<key>/merge", relations.EntityMerge.as_view()),
    path("proposals", proposals.ProposalList.as_view()),
    path("proposals/<id>", proposals.ProposalDetail.as_view()),
    path("proposals/<id>/accept", proposals.ProposalAccept.as_view()),
    path("proposals/<id>/reject", proposals.ProposalReject.as_view()),
    path("proposals/<id>/withdraw", proposals.ProposalWithdraw.as_view()),
]
