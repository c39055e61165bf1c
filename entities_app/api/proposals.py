from functools import partial

from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from entities_app.api.shapes import DifferenceOutput, EditInput, ReasonInput, as_cause, as_edit
from entities_app.models import Proposal
from entities_app.selectors.proposals import access_proposal, list_proposals, show_proposals
from entities_app.services.proposals import accept_proposal, propose_change, reject_proposal, withdraw_proposal
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import Flag, JsonObject, Label, OptionalText, Output, PageQuery, Text, Time
from rollbook_core.api.schema import page_of


class ProposalQuery(PageQuery):
    status = serializers.ChoiceField(Proposal.Status.choices, required=False)
    owner = Label(required=False, help_text="Who decides.")
    proposer = Label(required=False)
    entity = Label(required=False, help_text="As `type/key`.")


class AcceptInput(ReasonInput):
    force = Flag(default=False, help_text="Accept it although a field that it sets has changed since.")


class ProposalOutput(Output):
    id = Text(source="proposal.public_id")
    status = serializers.ChoiceField(Proposal.Status.choices, source="proposal.status")
    entity = Text(source="proposal.record.reference")
    proposer = Text(source="proposal.proposer.name")
    owner = Text(source="proposal.owner.name", allow_null=True, help_text="Who decides; null if only an admin can.")
    change = JsonObject()
    differences = DifferenceOutput(many=True)
    stale = serializers.ListField(child=Text(), help_text="What it sets that has changed since it was made.")
    source = OptionalText(source="proposal.source")
    reason = OptionalText(source="proposal.reason")
    derived_from = serializers.ListField(child=Text(), source="proposal.derived_from")
    created_at = Time(source="proposal.created_at")
    decided_by = Text(source="proposal.decided_by.name", allow_null=True)
    decided_at = Time(source="proposal.decided_at", allow_null=True)
    decision_reason = OptionalText(source="proposal.decision_reason")


def _answer(call: Call, proposal: Proposal, status: int = 200) -> Response:
    with call.actor.transaction():
        return Response(ProposalOutput(show_proposals(call.actor, [proposal])[0]).data, status=status)


class EntityProposals(APIView):
    @endpoint("proposal.created", body=EditInput, answers={201: ProposalOutput, 200: ProposalOutput}, if_match=True)
    def post(self, call: Call, type: str, key: str) -> Response:
        """Propose a change to a record's owner.

        Repeating a proposal of yours that still waits answers 200 with that one.
        """
        proposed = propose_change(
            actor=call.actor,
            reference=f"{type}/{key}",
            edit=as_edit(call.body),
            if_match=call.if_match,
            cause=as_cause(call.body),
        )
        return _answer(call, proposed.proposal, 201 if proposed.created else 200)


class ProposalList(APIView):
    @endpoint("proposal.read", query=ProposalQuery, answers={200: page_of(ProposalOutput)})
    def get(self, call: Call) -> Response:
        """List proposals, newest first."""
        proposals = list_proposals(call.actor, **call.filters)
        return call.page(proposals, ["-id"], ProposalOutput, partial(show_proposals, call.actor))


class ProposalDetail(APIView):
    @endpoint("proposal.read", answers={200: ProposalOutput})
    def get(self, call: Call, id: str) -> Response:
        """Read a proposal."""
        return _answer(call, access_proposal(call.actor, id))


class ProposalAccept(APIView):
    @endpoint("proposal.accepted", body=AcceptInput, answers={200: ProposalOutput})
    def post(self, call: Call, id: str) -> Response:
        """Accept a proposal, as its owner or an admin."""
        return _answer(call, accept_proposal(actor=call.actor, proposal_id=id, **call.body))


class ProposalReject(APIView):
    @endpoint("proposal.rejected", body=ReasonInput, answers={200: ProposalOutput})
    def post(self, call: Call, id: str) -> Response:
        """Reject a proposal, as its owner or an admin."""
        return _answer(call, reject_proposal(actor=call.actor, proposal_id=id, **call.body))


class ProposalWithdraw(APIView):
    @endpoint("proposal.withdrawn", body=ReasonInput, answers={200: ProposalOutput})
    def post(self, call: Call, id: str) -> Response:
        """Take back a proposal of yours."""
        return _answer(call, withdraw_proposal(actor=call.actor, proposal_id=id, **call.body))
