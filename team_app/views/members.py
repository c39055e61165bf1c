"""The pages of a tenant's members, roles and invitations, and its own: its quotas, leaving it and deleting it."""

from typing import Any

from allauth.core import ratelimit
from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from rollbook_core.pages.access import FORM, POST, PageRequest, page
from rollbook_core.pages.forms import form_errors
from rollbook_core.pages.responses import go_to, show
from rollbook_core.pages.tables import table_page
from rollbook_core.pages.terms import term
from rollbook_core.tenants.models import Member, Role
from team_app import selectors as selectors
from team_app.selectors import allowances, contents
from team_app.services import joining, mail
from team_app.services.deletion import delete_tenant
from team_app.services.members import change_role, remove_member
from team_app.views.visitors import TooOften, go_home

SORTS = {"email": ["identity__name"], "joined": ["id"]}
RIGHTS = {
    Role.VIEWER: gettext_lazy("Reads memories, records and documents."),
    Role.EDITOR: gettext_lazy("Also changes memories and the records that they own, and proposes on others."),
    Role.ADMIN: gettext_lazy("Also manages knowledge, types, agents, providers, members and governance."),
    Role.OWNER: gettext_lazy("Also manages owners, and can delete the tenant."),
}


class InviteForm(forms.Form):
    email = forms.CharField(
        label=gettext_lazy("Email"),
        widget=forms.EmailInput({"placeholder": "teammate@example.com", "autocomplete": "off"}),
    )
    role = forms.TypedChoiceField(label=gettext_lazy("Role"), choices=Role.choices, coerce=Role, initial=Role.EDITOR)


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(label=gettext_lazy("Role"), choices=Role.choices, coerce=Role)


@page(Role.VIEWER, "member.read")
def member_list(request: PageRequest) -> HttpResponse:
    actor = request.actor
    context: dict[str, Any] = {
        "table": table_page(request, selectors.list_members(actor), SORTS, "email"),
        "rights": RIGHTS.items(),
        **_invitations(request, InviteForm()),
    }
    if actor.admin:
        context["stranded"] = selectors.stranded_records(actor)
    return show(request, "team/members.html", context)


@page(Role.ADMIN, "invitation.created", methods=POST)
def invite(request: PageRequest) -> HttpResponse:
    form = InviteForm(request.POST)
    if form.is_valid():
        with form_errors(request, form):
            _limit_invitations(request)
            return _show_invited(request, joining.invite(actor=request.actor, **form.cleaned_data))
    return show(request, "team/members.html#invitations", _invitations(request, form))


@page(Role.ADMIN, "invitation.created", methods=POST)
def renew_invitation(request: PageRequest, id: str) -> HttpResponse:
    _limit_invitations(request)
    return _show_invited(request, joining.renew_invitation(actor=request.actor, invitation_id=id))


@page(Role.ADMIN, "invitation.revoked", methods=POST)
def revoke_invitation(request: PageRequest, id: str) -> HttpResponse:
    joining.revoke_invitation(actor=request.actor, invitation_id=id)
    return go_to(request, "members", toast=_("The invitation's link no longer works."))


@page(Role.ADMIN, "member.role_changed", methods=FORM)
def manage_member(request: PageRequest, id: str) -> HttpResponse:
    actor = request.actor
    form = RoleForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with form_errors(request, form):
            member = change_role(actor=actor, member_id=id, role=form.cleaned_data["role"])
            return go_to(
                request,
                "members",
                toast=_("%(name)s now has the role %(role)s.")
                % {"name": member.identity.name, "role": term(member.role)},
            )
    with actor.transaction():
        member = selectors.access_member(actor, id)
        records = selectors.records_of(actor, member.identity).count()
        keys = selectors.keys_made_by(actor, member.identity)
    context = {
        "form": form,
        "keys": keys,
        "member": member,
        "records": records,
        "rights": RIGHTS.items(),
        "managed": _managed(request),
    }
    return show(request, "team/member.html", context)


@page(Role.ADMIN, "member.removed", methods=POST)
def remove(request: PageRequest, id: str) -> HttpResponse:
    member = remove_member(actor=request.actor, member_id=id, revoking=request.POST.getlist("revoke"))
    if member.identity == request.actor.identity:
        return _gone(request)
    told = _("%(name)s is no longer a member.") % {"name": member.identity.name}
    with request.actor.transaction():
        if selectors.records_of(request.actor, member.identity).exists():
            return go_to(request, "entity-owners", toast=told + " " + _("Choose who takes their records over."))
    return go_to(request, "members", toast=told)


@page(Role.VIEWER, "member.left", methods=POST)
def leave(request: PageRequest) -> HttpResponse:
    own = Member.objects.get(identity=request.actor.identity)
    remove_member(actor=request.actor, member_id=own.public_id)
    return _gone(request)


def _managed(request: PageRequest) -> list[Role]:
    return selectors.managed_roles(request.actor.role or Role.VIEWER)


def _invitations(request: PageRequest, form: InviteForm) -> dict[str, Any]:
    context: dict[str, Any] = {"managed": _managed(request), "form": form, "can_mail": mail.can_mail()}
    form.fields["role"].widget.choices = [(role.value, term(role.label)) for role in context["managed"]]
    return context | ({"invitations": selectors.list_invitations(request.actor)} if request.actor.admin else {})


def _limit_invitations(request: PageRequest) -> None:
    if mail.can_mail() and not ratelimit.consume(request, action="invite"):
        raise TooOften("You have sent many invitations in the last hour. Try again later.")


def _show_invited(request: PageRequest, new: joining.NewInvitation) -> HttpResponse:
    """The link is in this answer alone: a redirect would have to store it."""
    return show(request, "team/members.html#invitations", {**_invitations(request, InviteForm()), "new": new})


def _gone(request: PageRequest) -> HttpResponse:
    return go_home(request, _("You have left %(name)s.") % {"name": request.actor.tenant.name})


@page(Role.VIEWER, "tenant.read")
def general(request: PageRequest) -> HttpResponse:
    actor = request.actor
    doomed = contents(actor) if actor.role == Role.OWNER else {}
    return show(request, "team/general.html", {"allowances": allowances(actor), "contents": doomed.items()})


@page(Role.OWNER, "tenant.deleted", methods=POST)
def delete(request: PageRequest) -> HttpResponse:
    delete_tenant(actor=request.actor, confirmation=request.POST.get("confirmation", ""))
    return go_home(request, _("%(name)s is deleted.") % {"name": request.actor.tenant.name})
