from team_app.services.agents import create_agent, create_key, disable_agent, revoke_key, rotate_key, update_agent
from team_app.services.login_links import create_login_link, use_login_link
from team_app.services.members import add_member
from team_app.services.tenants import NewTenant, create_tenant

__all__ = [
    "NewTenant",
    "add_member",
    "create_agent",
    "create_key",
    "create_login_link",
    "create_tenant",
    "disable_agent",
    "revoke_key",
    "rotate_key",
    "update_agent",
    "use_login_link",
]
