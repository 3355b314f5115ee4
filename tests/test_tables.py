import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crcdash import InputError, delimited, tables
from crcdash.tables import Upload, read_records, read_table, to_csv

KNOWN = ["name", "value"]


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
        (b"name,value\na,1\nTotal,1\n", "line 3: is a row of totals"),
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
    monkeypatch.setattr(tables, "LARGEST_FILE_BYTES", 10)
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
    monkeypatch.setattr(delimited, "MOST_CELLS", 5)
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
