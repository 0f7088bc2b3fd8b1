"""Tables as people save them, and the command that screens them."""

import csv
import html
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

import mottle
from mottle.io import read_table, write_table
from mottle.table import read_wide

CLEAN = """id,smoker,cough,dose,région
P1,yes,no,1.5,north
P2,no,yes,2.25,süd
P3,yes,,1200.5,north
P4,no,no,-3,north
"""
EXPECTED = pd.read_csv(io.StringIO(CLEAN))
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def saved(tmp_path, content, name="table.csv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


VARIANTS = {
    "clean": CLEAN,
    "semicolons and decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "title": "Survey 2026\n\n" + CLEAN,
    "padded title and details": "Survey;;;;\nExported;today;;;\n;;;;\n" + GERMAN,
    "group names": ",Symptoms,,Other,\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "empty rows": CLEAN.replace("P3", "\n,,,,\n  \nP3") + ",,,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "totals": CLEAN + "Total,2,1,1201.25,\n",
    "footnotes": CLEAN + "\nSource: a survey\n* estimated,,,,\n",
    "joined files": CLEAN.replace("P3", CLEAN.splitlines()[0] + "\nP3"),
    "details": "Study:,Smokers,,\nDate:,2020,,\n" + CLEAN,
    "missing marker": CLEAN.replace("yes,,", "yes,N/A,"),
    "spelling": CLEAN.replace("-3,north", "-3,North"),
    "many details": "Setting: on\n" * 40 + CLEAN,
    "coloured": CLEAN.replace("P2", "\x1b[31mP2") + "\x1b[0m\n",
    "old line ends": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16, big-endian": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "UTF-16 without a byte-order mark": CLEAN.encode("utf-16-le"),
    "UTF-32": CLEAN.encode("utf-32"),
    "Windows": CLEAN.encode("cp1252"),
    "NUL padding": CLEAN + "\0" * 500,
    "Windows with NUL padding": CLEAN.encode("cp1252") + bytes(500),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_text_files_read_as_the_clean_one(tmp_path, variant):
    pd.testing.assert_frame_equal(read_table(saved(tmp_path, VARIANTS[variant])), EXPECTED)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ascii_row_count", [1, 100_000])
@pytest.mark.parametrize("text", ["café", "°C", "µm", "Größe", "5 € each", "“±”"])
def test_one_non_ascii_cell_at_the_end_is_decoded(tmp_path, text, ascii_row_count, encoding):
    content = "size,note\n" + "1,plain\n" * ascii_row_count + f"2,{text}"
    assert read_table(saved(tmp_path, content.encode(encoding)))["note"].iloc[-1] == text


@pytest.mark.parametrize("heading", ["BMI", "MZ", "ID3", "RIFF"])
def test_a_heading_that_resembles_a_file_signature_is_text(tmp_path, heading):
    for encoding in "utf-8", "cp1252":
        table = read_table(saved(tmp_path, CLEAN.replace("id", heading).encode(encoding)))
        pd.testing.assert_frame_equal(table, EXPECTED.rename(columns={"id": heading}))


@pytest.mark.parametrize("heading", ["%PDF-", "a" * 257 + "ustar x"], ids=["PDF", "tar"])
def test_utf8_that_matches_a_file_signature_is_decoded(tmp_path, heading):
    table = read_table(saved(tmp_path, CLEAN.replace("id", heading)))
    pd.testing.assert_frame_equal(table, EXPECTED.rename(columns={"id": heading}))


def test_workbooks_and_parquet(tmp_path):
    EXPECTED.set_index("id").to_parquet(tmp_path / "a.parquet")
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        EXPECTED.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
        book.sheets["Data"]["A1"] = "A title"
        book.book.create_sheet("Notes")["A1"] = "Collected in May."
        book.sheets["Data"]["E5"] = "1,5"
        book.sheets["Data"]["E6"] = "2,25"
        book.sheets["Data"]["E7"] = "1.200,5"
    for name in "a.parquet", "a.xlsx":
        pd.testing.assert_frame_equal(read_table(tmp_path / name), EXPECTED)
    with pd.ExcelWriter(tmp_path / "a.xlsx", mode="a") as book:
        EXPECTED[:2].to_excel(book, sheet_name="Old", index=False)
    assert len(read_table(tmp_path / "a.xlsx", sheet="Old")) == 2
    with pytest.raises(mottle.MottleError, match="sheets Data, Old; choose one with --sheet"):
        read_table(tmp_path / "a.xlsx")


def test_a_sheet_costs_only_the_cells_that_it_uses(tmp_path):
    book = openpyxl.Workbook()
    for place, value in {"XFC1048570": "a", "XFD1048570": "b", "XFD1048571": 2}.items():
        book.active[place] = value
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx")["b"].tolist() == [2]


@pytest.mark.parametrize("header", [",smoker,cough,dose,région", "smoker,cough,dose,région"])
def test_row_names_without_a_heading(tmp_path, header):
    table = read_table(saved(tmp_path, header + CLEAN[CLEAN.index("\n") :]))
    pd.testing.assert_frame_equal(table, EXPECTED.rename(columns={"id": "column 1"}))


def test_percentages_and_prices_are_what_a_spreadsheet_holds(tmp_path):
    (tmp_path / "t.csv").write_text('share,price\n12.3%,$4.50\n-5 %,"-$1,200.00"\n', "utf-8")
    assert mottle.io.read_table(tmp_path / "t.csv").to_numpy().tolist() == [
        [0.123, 4.5],
        [-0.05, -1200],
    ]


def test_small_counts_that_add_up_by_chance_are_no_total(tmp_path):
    rows = "site,a,b,c,d s1,0,1,0,5 s2,1,0,3,0 s3,0,0,1,2 s4,1,1,0,7 s5,0,0,4,1 s6,2,2,5,3"
    (tmp_path / "t.csv").write_text(rows.replace(" ", "\n"))
    assert len(mottle.io.read_table(tmp_path / "t.csv")) == 6


def test_only_real_totals_are_dropped(tmp_path):
    rows = "rating,a,b\n" + "good,1,0\naverage,1,1\n" * 4
    assert len(read_table(saved(tmp_path, rows))) == 8
    assert len(read_table(saved(tmp_path, rows + ",8,4\n"))) == 8


@pytest.mark.parametrize("tick", "xX✓✔√☑")
def test_a_tick_sheet_keeps_its_ticks_and_its_empty_rows(tmp_path, tick):
    table = read_table(saved(tmp_path, "a,b,c\n✓,✓,\n,,\n,✓,✓\n✓,,\n".replace("✓", tick)))
    assert (table == tick).to_numpy().tolist() == [[1, 1, 0], [0, 0, 0], [0, 1, 1], [1, 0, 0]]


def test_pairs_keep_their_identifiers_and_their_order(tmp_path):
    table = read_wide(saved(tmp_path, "who,what\n1.1,7\n1.1,8\n1.10,7\nC,9\nC,8\n"))
    assert (list(table.index), list(table.columns)) == (["1.1", "1.10", "C"], ["7", "8", "9"])


def test_a_wide_table_with_few_columns_is_not_taken_for_pairs(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.integers(18, 70, 100), "group": rng.choice(list("ABC"), 100)})
    table.to_csv(tmp_path / "a.csv", index=False)
    assert read_wide(tmp_path / "a.csv", target="group").shape == (100, 2)
    with pytest.raises(mottle.MottleError, match="--layout"):
        read_wide(tmp_path / "a.csv")


def test_codes_keep_their_case_and_long_numbers_their_digits(tmp_path):
    table = read_table(saved(tmp_path, "gene,card\nAA,90000000000000001\nAa,90000000000000002\n"))
    assert table.nunique().tolist() == [2, 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("1,0,1\n0,0,1\n1,1,0\n", "Line 1 .* add a row of column names"),
        ("jam,egg,tea\negg\ntea,jam\negg,tea,jam\n", "Line 1 .* add a row of column names"),
        ("a,b,a\n1,0,1\n", "2 columns named a"),
        (CLEAN.replace("2.25", "2,25"), "Line 3 .* 6 fields but the header has 5"),
        (CLEAN[:-9], "Line 5 .* 4 fields"),
        (CLEAN.replace("P2", '"P2'), "quote from line 3"),
        (CLEAN.replace("P1", ",answer,answer,mg,\nP1"), "Line 2 .* row of units"),
        ("a;b\n1,250;x\n2,500;y\n", "1,250 .* decimals or for thousands; .* --decimal"),
        pytest.param("a," * 100_001 + "\n", "past the limit", id="too wide"),
        pytest.param("a,b\n" * 9000 + "," * 3000, "Line 9001 .* far more", id="one long line"),
        (b"PK\x03\x04broken", "damaged or locked workbook"),
        (b"a,b\n1,\x81\n", "not text in UTF-8, UTF-16 or Windows-1252 .byte 6"),
        (b"PAR1broken", "damaged Parquet"),
    ],
)
def test_unclear_files_get_their_cause(tmp_path, content, message):
    with pytest.raises(mottle.MottleError, match=message):
        read_table(saved(tmp_path, content))


def baskets():
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.random((200, 6)) < 0.3, columns=list("abcdef"))
    wide["e"] |= wide["b"]
    long = wide.stack().rename_axis(["basket", "item"]).rename("bought").reset_index()
    return wide, long


def test_pairs_give_the_wide_tables_result(tmp_path):
    wide, long = baskets()
    long.to_csv(tmp_path / "counted.csv", index=False)
    bought = long[long["bought"]].drop(columns="bought")
    pd.concat([bought, bought[:5]]).to_csv(tmp_path / "pairs.csv", index=False)
    bought[["item", "basket"]].to_csv(tmp_path / "reversed.csv", index=False)
    for name in "pairs.csv", "reversed.csv":
        assert (read_wide(tmp_path / name).to_numpy() == wide[wide.any(axis=1)]).all(axis=None)
    assert (read_wide(tmp_path / "counted.csv", layout="pairs").to_numpy() == wide).all(axis=None)
    with pytest.raises(mottle.MottleError, match="--layout"):
        read_wide(tmp_path / "counted.csv")


def test_two_columns_of_categories_are_not_pairs(tmp_path):
    colors = np.random.default_rng(0).choice(["blue", "brown", "green"], (100, 2))
    pd.DataFrame(colors, columns=["eye", "hair"]).to_csv(tmp_path / "a.csv", index=False)
    assert read_wide(tmp_path / "a.csv").shape == (100, 2)


def test_the_command_prints_and_writes_what_the_library_finds(command, tmp_path):
    names = {"b": "=SUM(A1) $\\frac$ 画", "e": "<script>alert(1)</script>"}
    wide = baskets()[0].rename(columns=names)
    wide.replace({True: "x", False: ""}).to_csv(tmp_path / "ticks.csv")
    expected = mottle.stats.screen(wide)
    outputs = "-o", tmp_path / "pairs.csv", "--report", tmp_path / "report.html"
    done = command("table", "screen", tmp_path / "ticks.csv", *outputs)
    assert done.status == 0
    assert expected.finding in done.out

    with (tmp_path / "pairs.csv").open(encoding="utf-8-sig") as file:
        best, *others = csv.DictReader(file)
    assert (best["first"], len(others)) == ("'" + names["b"], 14)
    assert float(best["log_p"]) == expected.pairs["log_p"][0]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<script" not in page
    assert expected.finding in html.unescape(page)
    assert page.count('src="data:image/svg+xml') == page.count("src=") == 2

    result = command(
        "table", "screen", tmp_path / "ticks.csv", "--target", names["e"], "--json"
    ).json
    assert result["selection"]["columns"][0] == result["pairs"][0]["second"] == names["b"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target", "smoke"], "table.csv: The table has no column 'smoke'"),
        (["-o", "table.csv"], "would be overwritten"),
        (["--layout", "pairs"], "has 5 columns"),
    ],
)
def test_a_mistake_gets_status_2(command, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    refused = command("table", "screen", saved(tmp_path, CLEAN), *options)
    assert (refused.status, refused.err.count("\n")) == (2, 1)
    assert message in refused.err
    assert (tmp_path / "table.csv").read_text("utf-8") == CLEAN


def test_signs_and_signed_numbers_are_written_as_they_are_and_formulas_are_not(tmp_path):
    harmless, formulas = ["+", "-", "-1.5", "+3e-2"], ["-1+2", "+A1", "=1", "@x", " -1\n+cmd"]
    write_table(tmp_path / "t.csv", pd.DataFrame({"a": harmless + formulas}))
    written = pd.read_csv(tmp_path / "t.csv")["a"].tolist()
    assert written == harmless + [f"'{formula}" for formula in formulas]
