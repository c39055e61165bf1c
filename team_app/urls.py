from allauth.account import views as allauth
from django.urls import URLPattern, URLResolver, include, path, re_path

from team_app import api
from team_app.views import account, agents, joining, keys, members, protection

api_routes = [
    path("me", api.Me.as_view()),
    path("keys", api.NarrowedKeys.as_view()),
    path("keys/<id>", api.NarrowedKeyDetail.as_view()),
    path("agents", api.AgentList.as_view()),
    path("agents/<name>", api.AgentDetail.as_view()),
    path("agents/<name>/keys", api.AgentKeys.as_view()),
    path("agents/<name>/keys/<id>", api.AgentKey.as_view()),
    path("agents/<name>/keys/<id>/rotate", api.AgentKeyRotation.as_view()),
]

page_routes: list[URLPattern] = [
    path("settings", members.general, name="tenant-settings"),
    path("settings/sign-in", protection.set_requirements, name="tenant-sign-in"),
    path("settings/leave", members.leave, name="tenant-leave"),
    path("settings/delete", members.delete, name="tenant-delete"),
    path("members", members.member_list, name="members"),
    path("members/<id>", members.manage_member, name="member"),
    path("members/<id>/remove", members.remove, name="member-remove"),
    path("invitations", members.invite, name="invite"),
    path("invitations/<id>/renew", members.renew_invitation, name="invitation-renew"),
    path("invitations/<id>/revoke", members.revoke_invitation, name="invitation-revoke"),
    path("agents", agents.agent_list, name="agents"),
    path("agents/new", agents.new_agent, name="agent-new"),
    path("agents/preview", agents.preview, name="agent-preview"),
    path("agents/<id>", agents.edit_agent, name="agent"),
    path("agents/<id>/disable", agents.disable, name="agent-disable"),
    path("agents/<id>/enable", agents.enable, name="agent-enable"),
    path("agents/<id>/keys", keys.key_list, name="agent-keys"),
    path("agents/<id>/keys/new", keys.create, name="key-new"),
    path("agents/<id>/keys/<key>/rotate", keys.rotate, name="key-rotate"),
    path("agents/<id>/keys/<key>/revoke", keys.revoke, name="key-revoke"),
    path("agents/<id>/activity", agents.activity, name="agent-activity"),
    path("agents/<id>/reads", agents.reads, name="agent-reads"),
    path("agents/<id>/records", agents.owned_records, name="agent-records"),
]

site_routes: list[URLPattern | URLResolver] = [
    path("", account.home, name="home"),
    path("login/<token>", account.sign_in_by_link, name="login-link"),
    path("join/<tenant>/<token>", joining.invitation, name="invitation"),
    path("accounts/", account.account, name="account"),
    path("accounts/tenants/", account.home, {"listing": True}, name="tenants"),
    path("accounts/locale/", account.choose_locale, name="account-locale"),
    path("accounts/unite/", account.unite, name="account-unite"),
    path("accounts/required/", protection.sign_in_required, name="sign-in-required"),
    path("accounts/reauthenticate/", allauth.reauthenticate, name="account_reauthenticate"),
    path("accounts/2fa/", include(protection.factor_routes())),
    path("accounts/<provider_id>/start/", protection.single_sign_on, {"step": "start"}, name="openid_connect_login"),
    path("accounts/<provider_id>/back/", protection.single_sign_on, {"step": "back"}, name="openid_connect_callback"),
    path("accounts/confirm/<token>", account.confirm_address, name="account-confirm"),
    path("accounts/signup/", joining.sign_up, name="account_signup"),
    path("accounts/signup/<token>", joining.finish_sign_up, name="sign-up-finish"),
    path("accounts/login/", allauth.login, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/inactive/", allauth.account_inactive, name="account_inactive"),
    path("accounts/password/change/", allauth.password_change, name="account_change_password"),
    path("accounts/password/set/", protection.fully_signed_in(allauth.password_set), name="account_set_password"),
    path("accounts/password/reset/", account.reset_password, name="account_reset_password"),
    path("accounts/password/reset/sent/", allauth.password_reset_done, name="account_reset_password_done"),
    path(
        "accounts/password/reset/done/",
        allauth.password_reset_from_key_done,
        name="account_reset_password_from_key_done",
    ),
    re_path(
        r"^accounts/password/reset/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>[\w-]+)/$",
        allauth.password_reset_from_key,
        name="account_reset_password_from_key",
    ),
]
