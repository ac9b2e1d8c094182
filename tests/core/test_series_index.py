import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from demandsheet.core.series_index import SeriesIndex

ROWS = pd.MultiIndex.from_product([list("ABC"), ["North", "South", "Coast"], ["Web", "Shop"]]).to_frame(
    False, ["Item", "Branch", "Channel"]
)
ROWS["Category"] = ROWS["Item"].map({"A": "Tools", "B": "tools ", "C": "Seeds"})
ROWS["Region"] = ROWS["Branch"].map({"North": "Inland", "South": "Inland", "Coast": "Sea"})
INDEX = SeriesIndex.of(ROWS, ["Category", "Region"])


def entries_of(*rows):
    return pd.DataFrame(rows, columns=ROWS.columns, dtype=object).fillna("")


def folded(table):
    return table.map(lambda code: code.strip().lower())


SCOPES = st.fixed_dictionaries({name: st.sampled_from(["", "", "", "?", *ROWS[name].unique()]) for name in ROWS})


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(SCOPES, min_size=1, max_size=6))
def test_a_scope_is_the_rows_that_agree_with_all_that_it_names(scopes):
    entries = entries_of(*scopes)
    matched = INDEX.match(entries.map(str.upper))
    pairs = matched.pairs()
    for number, entry in folded(entries).iterrows():
        named = entry[entry != ""].drop(["Category"] if entry["Item"] else [], errors="ignore")
        expected = np.flatnonzero((folded(ROWS)[named.index] == named).all(axis=1))
        assert sorted(pairs.loc[pairs["entry"] == number, "row"]) == expected.tolist()
        assert matched.sizes[number] == len(expected)


def test_the_narrower_entry_stands():
    wide_to_narrow = [{}, {"Region": "Inland"}, {"Branch": "North"}, {"Category": "Tools"}, {"Item": "A"}]
    wide_to_narrow += [{"Item": "A", "Region": "Inland"}, {"Item": "A", "Branch": "North"}, dict(ROWS.iloc[0, :3])]
    for count in range(1, len(wide_to_narrow) + 1):
        order = np.random.default_rng(count).permutation(count)
        scopes = INDEX.match(entries_of(*(wide_to_narrow[each] for each in order)))
        assert order[scopes.narrowest(np.ones(count, bool))[0]] == count - 1


def test_a_total_is_shared_around_the_narrower_ones_and_holds_exactly():
    entries = entries_of({"Channel": "web"}, {"Item": "A", "Branch": "North", "Channel": "Web"})
    base = np.arange(1.0, 19)[:, None]
    shared = INDEX.match(entries).share_out(base, np.zeros(2, int), np.array([1000.0, 200])).values[:, 0]
    assert shared[0] == 200
    assert shared[2::2] == pytest.approx(800 * base[2::2, 0] / base[2::2].sum())
    assert shared[1::2].tolist() == base[1::2, 0].tolist()


def test_grouping_drops_the_other_keys_and_keeps_the_groups():
    positions, of_row = INDEX.grouped("Item", "Branch")
    assert positions.keys == ("Item", "Branch")
    assert of_row.tolist() == np.arange(9).repeat(2).tolist()
    assert positions["Region"].tolist() == ROWS["Region"][::2].tolist()


def test_a_key_that_is_not_in_use_changes_no_id():
    without = SeriesIndex.of({"Item": ["A"], "Branch": ["N"]})
    assert without.find(pd.DataFrame({"Item": ["a", "a"], "Branch": "n", "Channel": ["", "Web"]})).tolist() == [0, -1]
