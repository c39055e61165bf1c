import click
import pytest

from rollbook.cli.ingest import ingest_files, titled_files


@pytest.fixture
def folder(tmp_path):
    contents = {
        "hours.txt": "We open at nine.",
        "vi/giờ.txt": "Mở cửa lúc chín giờ.",
        ".git/config": "x",
        "none.md": "",
    }
    for name, text in contents.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path


@pytest.mark.slow
def test_a_folder_is_ingested_without_a_worker_and_again_only_where_it_changed(team, folder, capsys):
    assert ingest_files(team.name, "shop", titled_files([folder])) == 1
    first = capsys.readouterr().out
    (folder / "none.md").write_text("No longer empty.")
    assert ingest_files(team.name, "shop", titled_files([folder])) == 0

    assert first.startswith("failed: none.md: ")
    assert first.endswith("2 added, 0 unchanged, 1 failed.\n")
    assert capsys.readouterr().out == "1 added, 2 unchanged, 0 failed.\n"
    documents = [(d["title"], d["version"], d["status"]) for d in team.admin.all("/collections/shop/documents")]
    assert documents == [("hours.txt", 1, "ready"), ("none.md", 2, "ready"), ("vi/giờ.txt", 1, "ready")]


def test_two_files_that_would_replace_each_other_are_refused(folder):
    (folder / "vi" / "hours.txt").write_text("Another file.")

    with pytest.raises(click.UsageError, match="both have the title"):
        titled_files([folder / "hours.txt", folder / "vi"])


def test_private_files_never_go_into_a_shared_collection(team, library, folder):
    with pytest.raises(click.UsageError, match="All agents read"):
        ingest_files(team.name, library.name, titled_files([folder]), private=True)


def test_the_files_encoding_can_be_named(team, library, tmp_path):
    (tmp_path / "a.txt").write_text("Plzeň", encoding="cp1250")

    assert ingest_files(team.name, library.name, titled_files([tmp_path / "a.txt"]), encoding="cp1250") == 0
    assert library.find("Plzeň") == ["Plzeň"]
