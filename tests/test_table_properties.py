"""Random tables, written by other libraries and read here, or the other way round; and damage."""

import csv
import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import plants

import mottle
from mottle.io import read_table, write_table
from mottle.io.cell_values import as_number
from mottle.io.cells import text_cells
from mottle.io.column_values import Vocabulary

TEXTS = st.text("ab1 é=+-@'\",;\t\r\n\N{FULLWIDTH EQUALS SIGN}", max_size=5)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@given(st.lists(st.lists(TEXTS, min_size=3, max_size=3), min_size=1, max_size=6), st.booleans())
def test_cells_are_those_that_the_csv_module_wrote(rows, with_title):
    header = [["title"]] * with_title + [["a", "b", "c"]] * 30
    with Path("t.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(header + rows)
    found = text_cells(Path("t.csv")).table.slice(len(header)).to_pylist()
    assert [[(cell or "").strip() for cell in row.values()] for row in found] == [
        [cell.strip() for cell in row] for row in rows
    ]


@given(st.lists(st.text("0123456789.,-+e '%$inf", max_size=7), max_size=30))
def test_numbers_in_bulk_are_those_read_one_by_one(texts):
    texts += ["1,234", "1.234,5", "1 200", "+.5", "5.", "1e999", "-inf", "12 %", "1" * 16] * 7
    vocabulary = Vocabulary(pa.array(texts))
    for mark, found in vocabulary.numbers.items():
        wanted = np.array([as_number(text, mark) for text in vocabulary.texts.to_pylist()], float)
        np.testing.assert_array_equal(found, wanted)


@given(
    st.integers(0, 99),
    st.sampled_from([4, 60, 200]),
    st.sampled_from([",.", ";,", ";.", "\t.", "|,"]),
    st.sampled_from(["", "NA", "#N/A"]),
)
def test_what_pandas_wrote_is_read_back(seed, rows, marks, gap):
    rng = np.random.default_rng(seed)
    late = np.arange(rows) >= rows - 2  # beyond the rows that are looked at first
    table = pd.DataFrame(
        {
            "name": rng.choice(["ash", "oak tree", 'the "elm"', "a,b;c"], rows),
            "count": rng.integers(-5, 10**12, rows),
            "size": np.append(0.25, rng.normal(size=rows - 1) * 10.0 ** rng.integers(-8, 9)),
            "gappy": np.where(late, np.nan, rng.integers(9, size=rows)),
            "half": pd.Series([0.5 if is_late else 2 for is_late in late], dtype=object),
        }
    )
    table.to_csv("t.csv", sep=marks[0], decimal=marks[1], na_rep=gap, index=False)
    pd.testing.assert_frame_equal(
        read_table("t.csv"), table.astype({"half": float}), check_exact=True
    )


@given(
    st.lists(TEXTS, min_size=1, max_size=8),
    st.sampled_from([object, "str", "category"]),
    st.sampled_from(".,"),
)
def test_no_written_cell_or_heading_is_a_formula(texts, kind, decimal):
    table = pd.DataFrame({"x": pd.Series(texts, dtype=kind), "y": Path("=A1"), "z": -1.5})
    write_table("t.csv", table.set_axis([texts[0], "=y", "z"], axis=1), decimal)
    with Path("t.csv").open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.reader(file, delimiter=";" if decimal == "," else ","))
    assert [row[1:] for row in rows] == [["'=y", "z"]] + [["'=A1", f"-1{decimal}5"]] * len(texts)
    for (cell, *_), text in zip(rows, [texts[0], *texts], strict=True):
        assert cell in (text, f"'{text}")
        start, rest = cell.lstrip()[:1], cell.lstrip()[1:]
        assert start not in {*"=@\N{FULLWIDTH EQUALS SIGN}"}
        assert start not in {*"+-"} or set(rest) <= {*"1,"}


def test_every_type_of_column_is_written_as_pandas_reads_it():
    table = pd.DataFrame(
        {
            "flag": [True, False],
            "count": pd.array([3, None], "Int64"),
            "small": np.float32([0.1, np.nan]),
            "day": pd.to_datetime(["2020-01-02", None]),
            "mixed": [1, "a\udcff"],
            "sparse": pd.arrays.SparseArray([0, 7]),
        }
    )
    write_table("t.csv", table)
    lines = Path("t.csv").read_text("utf-8-sig").splitlines()
    assert lines[1:] == ["True,3,0.1,2020-01-02,1,0", "False,,,,a?,7"]
    write_table("t.csv", table[["count"]])
    assert len(pd.read_csv("t.csv")) == 2


def used(content):
    Path("t").write_bytes(content)
    write_table("out.csv", mottle.table.Source("t").as_written())
    mottle.table.read_wide("t").astype(str)


def test_fuzzed_text_files(fuzz):
    tables = plants(40), plants(9)[["soil", "species"]]
    seeds = [t.to_csv(sep=s, decimal=d).encode() for t in tables for s, d in (",.", ";,")]
    seeds += [
        b'Title\n\n"a","b"\nr1,x,\nr2,,x\nTotal,1,1\n* note\n',
        "a\tb\n1\té\n".encode("utf-16"),
    ]
    fuzz.run(lambda: used(fuzz.bytes(fuzz.random.choice(seeds))), 60)


def test_fuzzed_headers(fuzz):
    rows = [list(plants()), *plants(12).to_numpy().tolist()]

    def attempt():
        damaged = [fuzz.json(row) for row in rows[:2]] + rows[2:]
        text = "\n".join(",".join(map(str, r)) if isinstance(r, list) else str(r) for r in damaged)
        Path("t.csv").write_text(text, "utf-8", errors="replace")
        mottle.table.reduce("t.csv", target="species").as_dict()
        mottle.stats.screen(read_table("t.csv"), "species", draws=5).as_dict()

    fuzz.run(attempt, 12)


def test_fuzzed_workbooks_and_parquet(fuzz):
    plants(9).to_excel(book := io.BytesIO(), index=False)
    with zipfile.ZipFile(book) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parquet = plants(9).to_parquet(compression=None)

    def workbook():
        chosen = fuzz.random.choice([*parts, *["xl/worksheets/sheet1.xml"] * 9])
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, part in parts.items():
                archive.writestr(name, fuzz.bytes(part) if name == chosen else part)
        return packed.getvalue()

    def in_place():
        """Most other damage is seen at once, since the file's offsets no longer fit."""
        at = fuzz.random.randrange(len(parquet))
        return parquet[:at] + fuzz.random.randbytes(1) + parquet[at + 1 :]

    makers = workbook, in_place, lambda: fuzz.bytes(book.getvalue()), lambda: fuzz.bytes(parquet)
    fuzz.run(lambda: used(fuzz.random.choice(makers)()), 40)
