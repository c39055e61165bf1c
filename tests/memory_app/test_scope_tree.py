import pytest

from tests.cast import Team

CUSTOMERS = [f"/customers/c{number:02}" for number in range(60)]


@pytest.fixture(scope="module")
def team(database):
    team = Team()
    scopes = [*CUSTOMERS, "/customers/c00/orders", "/customers/c00-b", "/customers", "/", "/văn-phòng/Huế"]
    drafts = [{"content": "A note", "scope": scope, "categories": [scope[-1]]} for scope in scopes]
    team.admin.post("/memories/batch", {"memories": drafts})
    return team


def paths(branch):
    return [child["path"] for child in branch["children"]]


def test_without_a_limit_the_tree_is_whole(team):
    tree = team.admin.get("/scopes")
    customers = tree["children"][0]
    first = customers["children"][0]
    assert (tree["count"], len(tree["children"]), customers["count"], len(customers["children"])) == (65, 2, 63, 61)
    assert (first["count"], first["categories"], paths(first)) == (2, ["0", "s"], ["/customers/c00/orders"])


def test_pages_hold_each_child_once_with_all_below_it(team):
    pages = [team.admin.get("/scopes", path="/customers", limit=1)]
    pages.append(team.admin.get(pages[0]["next"].replace("limit=1", "limit=40")))
    pages.append(team.admin.get(pages[1]["next"]))
    assert "next" not in pages[2]
    whole = team.admin.get("/scopes", path="/customers", limit=100)
    assert [child for page in pages for child in page["children"]] == whole["children"]
    assert {page["count"] for page in pages} == {63}


def test_a_limit_leaves_a_large_branch_closed(team):
    customers, offices = team.admin.get("/scopes", limit=10)["children"]
    assert (customers["child_count"], paths(customers), paths(offices)) == (61, [], ["/văn-phòng/Huế"])


def test_a_search_keeps_the_scopes_whose_path_holds_the_text(team):
    assert paths(team.admin.get("/scopes", q="PHONG/hue")["children"][0]) == ["/văn-phòng/Huế"]
    assert team.admin.get("/scopes", q="%")["count"] == 0


def test_the_page_is_paged_and_searched(team):
    def page(**query):
        return team.signed_in("viewer").get(f"/t/{team.name}/scopes", query).text

    assert "61 below" in page()
    first = page(path="/customers")
    assert (">c48<" in first, ">c49<" in first, "Next page" in first) == (True, False, True)
    assert ">c59<" in page(path="/customers", cursor="/customers/c48")
    assert ">c59<" in page(q="c59")
    assert "No scope matches" in page(q="nobody")
