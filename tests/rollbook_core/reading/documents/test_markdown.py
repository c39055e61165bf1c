def test_headings_locate_the_text_which_stays_as_written(read):
    found = read("a.md", "# Guide\nSee [it](https://example.com) for List<T>.\n\nSetup\n-----\n[a]: /b\n")
    assert found.title == "Guide"
    assert [(block.text, block.locator) for block in found.blocks] == [
        ("Guide", "Guide"),
        ("See [it](https://example.com) for List<T>.", "Guide"),
        ("Setup", "Setup"),
        ("[a]: /b", "Setup"),
    ]


def test_a_comment_in_code_is_no_heading(read):
    code = "```sh\n# install\n\nmake\n```"
    assert [(block.text, block.kind) for block in read("a.md", code).blocks] == [(code, "paragraph")]


def test_rows_keep_their_column_names_and_any_extra_cells(read):
    found = read("a.md", "| Name | Role |\n|---|---|\n| An \\| Binh | Owner | spare |")
    assert found.texts == ["Name | Role", "Name: An | Binh | Role: Owner | spare"]


def test_front_matter_gives_the_title_and_is_kept(read):
    found = read("a.md", '---\ntitle: "Guide"\n---\n# Start')
    assert (found.title, found.texts) == ("Guide", ['title: "Guide"', "Start"])
