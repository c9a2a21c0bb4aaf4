import pandas as pd
import pytest

import lpgame as lg
from lpgame.tables.applicants import read_applicants


def counts(labels, **keys):
    table = pd.DataFrame({"paid": labels, "x": range(len(labels)), "z": 1})
    scenario = lg.Scenario(**{"label": "paid", "bad": "lost", "profit": 1, "attributes": {"x": {}, "z": {}}} | keys)
    return read_applicants(table, scenario).counts


@pytest.mark.parametrize("unknown", ["NA", "n/a", "NULL", "NaN", "None", "?", "\\N", "#N/A", "#REF!", "Unknown"])
def test_no_outcome_is_left_out_and_counted(unknown):
    found = counts(["ok", "lost", unknown, unknown, None])
    assert (found.good, found.bad, found.left_out_by_label) == (1, 1, {unknown: 2, "(empty)": 1})


def test_a_listed_label_is_an_outcome_whatever_it_says():
    with pytest.raises(lg.LpgameError, match="If 'None' is an outcome, list it under good"):
        counts(["None", "lost"])
    assert counts(["None", "lost"], good="none").good_by_label == {"None": 1}


def test_only_a_whole_repeated_header_is_left_out():
    table = pd.DataFrame({"paid": ["paid", "paid", "lost", "paid"], "x": ["1", "2", "3", "x"]})
    found = read_applicants(table, lg.Scenario(label="paid", bad="lost", profit=1, attributes={"x": {}})).counts
    assert (found.good_by_label, found.left_out_by_label) == ({"paid": 2}, {"paid": 1})


def test_labels_that_are_codes_stay_apart():
    assert counts(["007", "7", "7"], bad="007").good_by_label == {"7": 2}
    assert counts(["1.00", "1", "0.00"], bad=1).bad == 2


def test_several_labels_are_presumed_good_only_where_none_is_listed():
    labels = ["ok", "ok", "late", "lost"]
    assert counts(labels).presumed_good == {"late": 1, "ok": 2}
    assert counts(labels, good=["ok", "late"]).presumed_good == counts(["ok", "lost"]).presumed_good == {}
