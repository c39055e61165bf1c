import pytest
from django.contrib.sessions.models import Session
from django.core import signing

SALT = "django.contrib.sessions.SessionStore"


@pytest.mark.parametrize(("backend", "status"), [("rollbook.team.sign_in.Backend", 200), ("another.Backend", 302)])
def test_a_session_from_release_0_1_stays_signed_in_and_one_of_an_unknown_backend_does_not(team, backend, status):
    client = team.signed_in("viewer")
    stored = Session.objects.get(session_key=client.session.session_key)
    data = signing.loads(stored.session_data, salt=SALT) | {"_auth_user_backend": backend}
    stored.session_data = signing.dumps(data, salt=SALT, compress=True)
    stored.save()

    assert client.get(f"/t/{team.name}/").status_code == status
