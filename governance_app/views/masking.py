"""The policy on secrets, with a place to try it."""

from django.http import HttpResponse

from governance_app.services.masking import set_masking
from rollbook_core.base.limits import limits
from rollbook_core.base.masking import GAPS, USUAL, Masker
from rollbook_core.base.masking.finding import Secret
from rollbook_core.pages.access import FORM, PageRequest, page
from rollbook_core.pages.responses import go_to, show
from rollbook_core.tenants.models import Role

CHOICES = {
    Secret.CARD: ("Card numbers", "Those whose issuer and checksum fit, and security codes that are called so."),
    Secret.PASSWORD: ("Passwords", "After a word such as password, PIN, mật khẩu or 密码, and inside URLs."),
    Secret.KEY: ("Keys and tokens", "The well-known forms, private keys, and what is called a key or a token."),
    Secret.IBAN: ("IBANs", "Bank accounts whose checksum fits."),
    Secret.NATIONAL_ID: ("National ids", "Vietnamese, Chinese and US numbers, and any that is called one."),
}


@page(Role.ADMIN, "tenant.updated", methods=FORM)
def policy(request: PageRequest) -> HttpResponse:
    chosen, sample = request.actor.tenant.masking or list(USUAL), request.POST.get("sample", "")
    if request.method == "POST":
        chosen = [] if "off" in request.POST else request.POST.getlist("kinds")
        if "try" not in request.POST:
            set_masking(actor=request.actor, kinds=chosen)
            return go_to(request, "masking", toast="Masking is on." if chosen else "Masking is off.")
    rows = [(kind, *words, GAPS[kind], kind in chosen) for kind, words in CHOICES.items()]
    tried = Masker(chosen).value(sample[: limits().content_characters], "sample")
    return show(request, "governance/masking.html", {"rows": rows, "sample": sample, "tried": tried})
