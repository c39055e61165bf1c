"""The policy on secrets, with a place to try it."""

from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from governance_app.services.masking import set_masking
from rollbook_core.base.limits import limits
from rollbook_core.base.masking import GAPS, USUAL, Masker
from rollbook_core.base.masking.finding import Secret
from rollbook_core.pages.access import FORM, PageRequest, page
from rollbook_core.pages.responses import go_to, show
from rollbook_core.tenants.models import Role

CHOICES = {
    Secret.CARD: (
        gettext_lazy("Card numbers"),
        gettext_lazy("Those whose issuer and checksum fit, and security codes that are called so."),
    ),
    Secret.PASSWORD: (
        gettext_lazy("Passwords"),
        gettext_lazy("After a word such as password, PIN, mật khẩu or 密码, and inside URLs."),
    ),
    Secret.KEY: (
        gettext_lazy("Keys and tokens"),
        gettext_lazy("The well-known forms, private keys, and what is called a key or a token."),
    ),
    Secret.IBAN: (gettext_lazy("IBANs"), gettext_lazy("Bank accounts whose checksum fits.")),
    Secret.NATIONAL_ID: (
        gettext_lazy("National ids"),
        gettext_lazy("Vietnamese, Chinese and US numbers, and any that is called one."),
    ),
}


@page(Role.ADMIN, "tenant.updated", methods=FORM)
def policy(request: PageRequest) -> HttpResponse:
    chosen, sample = request.actor.tenant.masking or list(USUAL), request.POST.get("sample", "")
    if request.method == "POST":
        chosen = [] if "off" in request.POST else request.POST.getlist("kinds")
        if "try" not in request.POST:
            set_masking(actor=request.actor, kinds=chosen)
            return go_to(request, "masking", toast=_("Masking is on.") if chosen else _("Masking is off."))
    rows = [(kind, *words, GAPS[kind], kind in chosen) for kind, words in CHOICES.items()]
    tried = Masker(chosen).value(sample[: limits().content_characters], "sample")
    return show(request, "governance/masking.html", {"rows": rows, "sample": sample, "tried": tried})
