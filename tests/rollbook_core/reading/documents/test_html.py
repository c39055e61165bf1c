import pytest

ARTICLE = "<h1>Refunds</h1>" + "".join(
    f"<p>Rule {number} says that goods may be sent back within <code>30</code> days of the day they arrive.</p>"
    for number in range(6)
)
PAGE = (
    "<html><body><nav>Pricing</nav><div class='sidebar'><a href='/a'>Related link</a></div>{}"
    "<footer>Copyright Acme</footer></body></html>"
)


@pytest.mark.parametrize(
    ("markup", "texts"),
    [
        ("<p>One <b>bo</b>ld\n word<br>Next</p>loose<div>g&amp;t</div>", ["One bold word\nNext", "loose", "g&t"]),
        ("<ul><li>Outer<ul><li>Inner</ul><li>Last</ul>", ["Outer", "Inner", "Last"]),
        ("<pre>if a:\n    b()</pre>", ["if a:\n    b()"]),
        ("<p>Seen<script>a</script><style>b</style><i hidden>c</i><i style='display: none'>d</i><!--e-->.", ["Seen."]),
        ("<html><body>Before</body></html><p>After", ["Before", "After"]),
        ("<p>A <img alt='Floor plan'>house</p>", ["A house", "Floor plan"]),
        ("Name<input value=An><input type=hidden value=x><select><option>a<option selected>b</select>", ["Name An b"]),
        ("<font>a" * 3000, ["a" * 3000]),
    ],
    ids=["inline", "lists", "pre", "unseen", "after the end", "picture", "form", "unclosed tags"],
)
def test_the_text_is_what_a_browser_shows(read, markup, texts):
    assert read("a.html", markup).texts == texts


def test_the_title_is_content_but_not_twice(read):
    found = read("a.html", "<title>Acme</title><h2>Hours</h2>Nine to five")
    assert (found.title, found.texts, found.blocks[-1].locator) == ("Acme", ["Acme", "Hours", "Nine to five"], "Hours")
    assert read("a.html", "<title>Acme</title><h1>Acme</h1>").texts == ["Acme"]


def test_rows_keep_their_column_names_across_spans(read):
    markup = (
        "<table><caption>Stock</caption><tr><th>Region<th colspan=2>Count<th>Note"
        "<tr><td rowspan=2>North<td>1<td>2<td>ok<tr><td>3<td><td>low</table>"
    )
    assert read("a.html", markup).texts == [
        "Stock",
        "Region | Count | Note",
        "Region: North | Count: 1 | Count: 2 | Note: ok",
        "Region: North | Count: 3 | Note: low",
    ]


def test_a_table_that_lays_out_the_page_is_read_as_prose(read):
    blocks = read("a.html", "<table><tr><td>Menu<td><h1>Hours</h1><p>Nine to five</table>").blocks
    assert (blocks[-1].text, blocks[-1].locator) == ("Nine to five", "Hours")


@pytest.mark.parametrize("wrapper", ["<main>{}</main>", "<article>{}</article>", "<div>{}</div>"])
def test_a_fetched_page_keeps_its_main_text_and_an_uploaded_one_keeps_all(read, wrapper):
    page = PAGE.format(wrapper.format(ARTICLE))
    main = read("a.html", ARTICLE).texts
    assert read("", page, main_text_only=True).texts == main
    assert read("a.html", page).texts == ["Pricing", "Related link", *main, "Copyright Acme"]


def test_a_short_fetched_page_keeps_its_headings(read):
    page = "<html><body><nav>菜单</nav><h1>退款</h1><p>三十天内可以退款。</p></body></html>"
    assert read("", page, main_text_only=True).texts == ["退款", "三十天内可以退款。"]


def test_the_declared_encoding_is_used_and_the_servers_comes_first(read):
    assert read("a.html", "<meta charset=koi8-r><p>Да".encode("koi8-r")).texts == ["Да"]
    assert read("a.html", "<meta charset=koi8-r><p>Да".encode("cp1251"), charset="windows-1251").texts == ["Да"]


def test_a_page_drawn_by_scripts_has_no_text(refusal):
    assert refusal("a.html", "<title>App</title><div id=root></div><script src=a.js></script>").code == "no_text"
