import pandas as pd
import pytest

from crcdash.io.id_columns import identifies_person, identifies_run, labels_set
from crcdash.io.tables import read_table


@pytest.mark.parametrize("header", ["", "Unnamed: 0", "ID", "row", "index"])
def test_some_names_are_ids_in_every_kind_of_table(header):
    assert identifies_person(header)
    assert labels_set(header)
    assert identifies_run(read_table(pd.DataFrame({header: [3, 1, 2]})), header)


@pytest.mark.parametrize("header", ["x", "step"])
def test_a_parameter_may_have_a_counters_name(header):
    assert identifies_run(read_table(pd.DataFrame({header: [1, 2]})), header)
    assert not identifies_run(read_table(pd.DataFrame({header: [0.5, 2]})), header)
    assert not labels_set(header)
    assert not identifies_person(header)
