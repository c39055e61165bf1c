from concurrent.futures import ThreadPoolExecutor

from rollbook_ops.home import Home


def test_racing_makers_of_a_secret_all_get_one_that_only_its_owner_can_read(tmp_path):
    home = Home(tmp_path / "new" / "home")
    with ThreadPoolExecutor(16) as threads:
        (secret,) = set(threads.map(home.secret, ["key"] * 64))
    (file,) = (home.path / "secrets").iterdir()
    assert file.read_text() == secret != home.secret("other")
    assert file.stat().st_mode & 0o777 == 0o600


def test_the_base_url_is_the_last_one_recorded(tmp_path):
    assert Home(tmp_path).base_url == "http://127.0.0.1:8000"
    Home(tmp_path).record_base_url("http://127.0.0.1:9000")
    assert Home(tmp_path).base_url == "http://127.0.0.1:9000"
