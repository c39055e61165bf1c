from tests.rollbook_core.reading import files


def test_rtf_is_read_in_its_code_pages_with_its_tables_and_notes(read):
    def row(*cells):
        return (
            r"\trowd\cellx900\cellx1800\cellx2700\pard\intbl " + "".join(rf"{cell}\cell " for cell in cells) + r"\row "
        )

    found = read(
        "a.doc",
        r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}{\f1\fcharset134 SimSun;}}{\info{\title Rates}{\author An}}"
        r"{\*\generator X;}\pard\outlinelevel0 Caf\'e9\par\pard{\listtext 4.2\tab}Vi\u7879?t {\f1\'cd\'cb\'bf\'ee}"
        r" \{a\}"
        r"{\super\chftn}{\footnote\pard\plain{\super\chftn} Net.}{\pict 89504e47}{\deleted old}\par "
        + row("Zone", "Slow", "Fast")
        + row("Far", "", "9")
        + r'\pard{\field{\*\fldinst HYPERLINK "x"}{\fldrslt Ask}} us.\par}',
    )
    assert found.texts == [
        "Café",
        "4.2\tViệt 退款 {a}[1]",
        "Zone | Slow | Fast",
        "Zone: Far | Fast: 9",
        "Ask us.",
        "[1] Net.",
    ]
    assert (found.title, found.blocks[1].locator, found.blocks[-1].locator) == ("Rates", "Café", "Footnotes")


def test_rtf_that_is_cut_short_is_damaged(refusal):
    assert refusal("a.rtf", r"{\rtf1 Hello {\b wor").code == "damaged"


def test_opendocument_text_has_its_headings_numbers_and_notes_and_no_deleted_text(read):
    levels = '<list-level-style-number level="1" num-format="1" num-suffix="." start-value="4"/>'
    levels += '<list-level-style-number level="2" num-format="1" display-levels="2"/>'
    body = (
        "<tracked-changes><changed-region><deletion><p>Old</p></deletion></changed-region></tracked-changes><h>Terms</h>"
        '<list style-name="L"><list-item><p>Fees</p><list><list-item><p>Pay<s/>$9<note><note-citation>1</note-citation>'
        "<note-body><p>Net.</p></note-body></note> now.</p></list-item></list></list-item></list>"
    )
    found = read("a", files.opendocument("text", body, f'<list-style name="L">{levels}</list-style>'))
    assert found.texts == ["Terms", "4. Fees", "4.1 Pay $9[1] now.", "[1] Net."]
    assert found.blocks[2].locator == "Terms"


def test_an_opendocument_sheet_gives_cells_as_shown_and_skips_its_empty_expanse(read):
    body = (
        '<table name="Q1">'
        "<table-row><table-cell><p>Cut</p></table-cell><table-cell><p>From</p></table-cell></table-row>"
        '<table-row><table-cell value-type="percentage" value="0.2"><p>20%</p></table-cell>'
        '<table-cell value-type="date" date-value="2024-03-01"><p>01/03/24</p></table-cell></table-row>'
        '<table-row number-rows-repeated="1048574"><table-cell number-columns-repeated="16384"/></table-row></table>'
    )
    (block,) = read("a", files.opendocument("spreadsheet", body)).blocks
    assert (block.text, block.locator) == ("Cut: 20% | From: 2024-03-01", "Q1, row 2")
