from allauth.account import views as allauth
from django.urls import URLPattern, path
from django.views.generic import TemplateView

from rollbook.dashboard import accounts, overview, playground, timeline

# Only those of allauth's pages that need no mail server.
site_routes: list[URLPattern] = [
    path("", accounts.home, name="home"),
    path("login/<token>", accounts.sign_in_by_link, name="login-link"),
    path("accounts/login/", allauth.login, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/signup/", allauth.signup, name="account_signup"),
    path("accounts/inactive/", allauth.account_inactive, name="account_inactive"),
    path("accounts/password/change/", allauth.password_change, name="account_change_password"),
    path("accounts/password/set/", allauth.password_set, name="account_set_password"),
    path("api/v1/docs", TemplateView.as_view(template_name="api_docs.html"), name="api-docs"),
]

page_routes: list[URLPattern] = [
    path("", overview.first_page, name="tenant"),
    path("playground", playground.playground, name="playground"),
    path("entities/<type>/records/<key>/timeline", timeline.timeline, name="entity-timeline"),
]
