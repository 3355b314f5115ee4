import pandas as pd
import pytest

from crcdash import InputError, tables
from crcdash.tables import read_table, to_csv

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
        b"name|value\ra|1.5\rb|6.166\r",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content)
    table = read_table(tmp_path / "t.csv", KNOWN)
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
        (bytes(range(256)) * 9, "not a text file"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "t.csv", KNOWN).numbers("value")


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
