import csv
import io
import re
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crcdash import InputError
from crcdash.io import delimited, tables
from crcdash.io.headers import Columns
from crcdash.io.tables import Upload, read_records, read_table, to_csv

KNOWN = Columns.named(["name", "value"])


@pytest.mark.parametrize(
    "content",
    [
        b"name,value\na,1.5\nb,6.166\n",
        b"Name;VALUE\r\na;1,5\r\nb;6,166\r\n",
        b"\xef\xbb\xbfname,value\na,1.5\nb,6.166",
        "name\tvalue\na\t1.5\nb\t6.166\n".encode("utf-16"),
        b"Targets, 2020\n\nname,value,,\n\na,1.5,,\n,,,\nb,6.166,,\n\n",
        b'sep=,\n name , value \n"a", "1,5"\n"b","6,166"\n',
        b"name,value\na,1.5\n# a remark\nname,value\nb,6.166,,,\n",
        b"name|value\ra|1.5\rb|6.166\r",
    ],
)
@pytest.mark.parametrize("read", [read_table, read_records])
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content, read):
    (tmp_path / "t.csv").write_bytes(content)
    table = read(tmp_path / "t.csv", KNOWN)
    name, value = table.cells.columns
    assert table.cells[name].tolist() == ["a", "b"]
    assert table.numbers(value).tolist() == [1.5, 6.166]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no header row"),
        (b"name,value\n", "no rows"),
        (b"name,value\n\na,x\n", "line 3, value: 'x' is not a number"),
        (b"name,value\na,inf\n", "line 2, value: must be a finite"),
        (b"name,value\na,1,5\n", "line 2: has 3 cells under 2 headers"),
        (b"name,value,Value\na,1,2\n", "two columns named 'value'"),
        (b"name;value\na;6,166\n", "two ways"),
        (b'name,value\n"a,1\nb,2\n', "never closed"),
        (b'name,value\n"a\nb",1\nc,x\n', "line 4, value"),
        (b"name,value\n" + b"a,1\n" * 300 + b"a,1,,5\n", "line 302: has 4 cells"),
        (bytes(range(256)) * 9, "not a text file"),
    ],
)
@pytest.mark.parametrize("read", [read_table, read_records])
def test_a_bad_table_is_refused_with_its_cause(tmp_path, content, message, read):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "t.csv", KNOWN).numbers("value")


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", 10)
    (tmp_path / "t.csv").write_text("name,value\na,1\n")
    with pytest.raises(InputError, match="over the limit"):
        read_table(tmp_path / "t.csv", KNOWN)


def test_text_that_a_spreadsheet_would_run_stays_text():
    frame = pd.DataFrame({"=head": ["=1+1", "@x", "-2+3", "-2.5", "plain"], "n": [-1.0] * 5})
    assert to_csv(frame).splitlines() == [
        "'=head,n",
        "'=1+1,-1.0",
        "'@x,-1.0",
        "'-2+3,-1.0",
        "-2.5,-1.0",
        "plain,-1.0",
    ]


def test_too_many_cells_are_refused_before_they_are_parsed(monkeypatch):
    monkeypatch.setattr(delimited, "MAX_CELLS", 5)
    with pytest.raises(InputError, match="limit of 5 cells"):
        read_records(Upload("t.csv", b"name,value\na,1\nb,2\n"))


def test_records_hold_numbers_as_numbers_and_codes_as_text():
    content = b"id;risk;sex;died\n007;0,25;F ;TRUE\n\n010;NA;NA;FALSE\n011;1e-3;None\n"
    cells = read_records(Upload("t.csv", content)).cells
    assert cells.index.tolist() == [2, 4, 5]
    assert cells["id"].tolist() == ["007", "010", "011"]
    np.testing.assert_array_equal(cells["risk"], [0.25, np.nan, 0.001])
    assert cells["sex"].tolist() == ["F", "", "None"]
    assert [cell.lower() for cell in cells["died"]] == ["true", "false", ""]


@given(st.lists(st.lists(st.text('ab1 ,"\n', max_size=4), min_size=1, max_size=3), max_size=6))
def test_cells_and_line_numbers_agree_with_the_csv_module(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([["name", "value", "c"], *rows, ["z"]])
    reader = csv.reader(io.StringIO(text.getvalue()), skipinitialspace=True)
    expected = [(reader.line_num, [*map(str.strip, row), "", ""][:3]) for row in reader]
    cells = read_table(Upload("t.csv", text.getvalue().encode()), KNOWN).cells
    assert {line: list(row) for line, row in cells.iterrows()} == {
        line: row for line, row in expected if any(row) and line > 1
    }


@given(
    st.lists(st.tuples(st.floats(), st.integers(-(2**62), 2**62), st.text('a ,"\n')), max_size=9)
)
def test_csv_text_is_what_pandas_writes(rows):
    frame = pd.DataFrame(rows, columns=["x", "n", "a,b"]).astype({"x": float, "n": int})
    frame = frame.assign(
        flag=frame["n"] > 0,
        gaps=frame["n"].astype("Int64").where(frame["n"] > 0),
        kind=frame["a,b"].astype("category"),
        single=(frame["n"] / 7).astype("float32"),
    )
    for part in (frame, frame[["x"]]):
        assert to_csv(part) == part.to_csv(index=False, lineterminator="\n")


def test_a_workbooks_table_is_found_behind_a_cover_and_a_list_of_its_columns(tmp_path):
    sheets = {
        "cover": [["Targets"]],
        "columns": [["name", "What it is"], ["value", "How much"]],
        "table": [["name", "value"], ["a", 1.234]],
    }
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(book, sheet_name=name, header=False, index=False)
    assert read_table(tmp_path / "t.xlsx", KNOWN).numbers("value").tolist() == [1.234]


FILES = Path(__file__).parent / "files"


@given(
    st.lists(st.text("aé≥µβßøçñü€–’", min_size=1, max_size=6), min_size=1, max_size=3),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_text_is_never_garbled(names, encoding):
    names = [name.encode(encoding, "replace").decode(encoding) + "x" for name in names]
    content = "\n".join(["name,value", *(f"{name},1" for name in names)]).encode(encoding)
    assert read_table(Upload("t.csv", content), KNOWN).cells["name"].tolist() == names


def test_a_table_from_excel_on_windows_keeps_its_accents():
    assert set(read_records(FILES / "patients-windows.csv").cells["issue"]) == {"décès", "survie"}


@pytest.mark.parametrize("separator", ["\t", " ", ",", ";"])
@pytest.mark.parametrize("columns", [Columns(), Columns.named(["risk", "died"])])
def test_rs_write_table_has_a_column_of_row_names(separator, columns):
    text = (FILES / "patients-r-write-table.txt").read_text().replace("\t", separator)
    cells = read_records(Upload("t.txt", text.encode()), columns).cells
    assert cells.columns.tolist() == ["", "risk", "died"]
    assert cells[["risk", "died"]][:2].to_numpy().tolist() == [[0.4, 1], [0.198, 0]]


def test_columns_aligned_with_spaces_may_have_no_gap():
    text = "Rates for the year 2020\n\n  name   value  se\n  a      1.5    1\n  b      2      {}\n"
    table = read_table(Upload("t.txt", text.format("NA").encode()), KNOWN)
    assert table.numbers("value").tolist() == [1.5, 2]
    with pytest.raises(InputError, match="line 5: has 2 cells where others have 3"):
        read_table(Upload("t.txt", text.format("").encode()), KNOWN)


def test_a_row_of_totals_is_refused_and_skipped_lines_are_named():
    with pytest.raises(InputError, match="line 3: is a row of totals"):
        read_records(Upload("t.csv", b"id,risk\na,1\nTotal,1\n"))
    table = read_table(Upload("t.csv", b"z,9\nname,value\n# a, b\n# of deaths,2\nc,3\n"), KNOWN)
    assert table.cells["name"].tolist() == ["# of deaths", "c"]
    assert table.notes == ("Taken for titles or comments: line 1 and 3.",)


def workbook(rows, change=lambda sheet: None):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(content)
    return Upload("t.xlsx", content.getvalue())


def test_a_workbook_reads_as_its_author_sees_it():
    def dress(sheet):
        sheet.merge_cells("A1:AB1")
        sheet.merge_cells("A3:A4")
        sheet["AB3"].number_format, sheet["AB4"].number_format = "0.0%", '0.0"%"'
        sheet.row_dimensions[4].hidden = True
        sheet.parent.copy_worksheet(sheet).title = "Later"

    gap = [None] * 26
    rows = [["Title"], ["name", *gap, "value"], ["a", *gap, 0.07], [None, *gap, 7]]
    table = read_table(workbook(rows, dress))
    assert table.cells.to_dict("list") == {"name": ["a", "a"], "value": ["7%", "7"]}
    assert table.numbers("value").tolist() == [0.07, 7]
    assert table.notes == (
        "The sheet Sheet was read, and not Later.",
        "Hidden rows were read too: 4.",
    )


def test_a_formula_gives_its_saved_value_or_is_refused():
    unsaved = workbook([["name", "value"], ["a", "=1+1"]])
    with pytest.raises(InputError, match="sheet Sheet, cell B2: is a formula with no saved value"):
        read_table(unsaved, KNOWN)
    saved = io.BytesIO()
    with ZipFile(io.BytesIO(unsaved.content)) as old, ZipFile(saved, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>2</v>", old.read(name)))
    assert read_table(Upload("t.xlsx", saved.getvalue()), KNOWN).numbers("value").tolist() == [2]
