import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtlab import MtlabError, using_threads
from mtlab.core import store
from mtlab.core.grouping import group
from mtlab.core.links import Links
from mtlab.core.ngrams import number_ngrams
from mtlab.core.numbering import number_words
from mtlab.core.ragged import Ragged
from mtlab.core.threads import parallel_map
from mtlab.core.vocab import split_tokens

rows = st.lists(st.lists(st.integers(0, 3), max_size=6), min_size=1, max_size=6)


def as_lists(ragged):
    return [row.tolist() for row in ragged.rows()]


@given(rows, st.data())
def test_ragged_operations_equal_list_operations(lists, data):
    ragged = Ragged.of(lists)
    picks = data.draw(st.lists(st.integers(0, len(lists) - 1)))
    assert as_lists(ragged.take(np.array(picks, int))) == [lists[n] for n in picks]
    assert as_lists(ragged.framed(8, 9)) == [[8, *row, 9] for row in lists]
    assert as_lists(Ragged.concatenate([ragged, ragged.slice(1, len(lists))])) == lists + lists[1:]


@given(st.lists(st.text("ab \t\u00a0\u3000\r", max_size=9)))
def test_vocab_keeps_every_token_and_puts_frequent_words_first(lines):
    vocab, ids = number_words(lines)
    assert [vocab.decode(row) for row in ids.rows()] == [split_tokens(line) for line in lines]
    assert (np.diff(np.bincount(ids.values)) <= 0).all()


@given(rows)
def test_ngram_numbers_are_ranks_of_distinct_ngrams(lists):
    for n, ngrams in enumerate(number_ngrams(Ragged.of(lists), 3), 1):
        at_each = [tuple(row[k : k + n]) for row in lists for k in range(len(row))]
        counts = Counter(ngram for ngram in at_each if len(ngram) == n)
        ranked = sorted(counts)
        assert all(
            ranked[at] == g
            for at, g in zip(ngrams.at.clip(0, len(ranked) - 1), at_each, strict=True)
            if g in counts
        )
        assert [at_each[start] for start in ngrams.start] == ranked
        assert ngrams.frequency.tolist() == [counts[ngram] for ngram in ranked]


def test_group_takes_keys_too_wide_to_pack():
    numbers, firsts, counts = group(np.array([2**62, 5, 2**62]))
    assert (numbers.tolist(), firsts.tolist(), counts.tolist()) == ([1, 0, 1], [1, 0], [1, 2])


def test_links_print_in_order():
    assert list(Links.of([[(10, 0), (2, 1)], []]).lines()) == ["2-1 10-0", ""]


def test_parallel_map_keeps_order_and_passes_errors_on():
    with using_threads(3):
        assert list(parallel_map(abs, range(0, -50, -1))) == list(range(50))
        with pytest.raises(ZeroDivisionError):
            list(parallel_map(lambda n: 1 / n, [1, 0]))


def test_store_round_trip_keeps_the_users_files(tmp_path):
    folder = tmp_path / "model"
    store.save(folder, store.Manifest("x", "1", {}), {"old": np.ones(1)})
    (folder / "notes.txt").write_text("mine")
    parts = {"nested": {"array": np.arange(3)}, "words": ["<s>", "a\u2028b", "$array"]}
    store.save(folder, store.Manifest("x", "2", {}), parts)
    _, loaded = store.load(folder)
    assert (loaded["nested"]["array"].tolist(), loaded["words"]) == ([0, 1, 2], parts["words"])
    assert (folder / "notes.txt").read_text() == "mine"
    assert not (folder / "old.npy").exists()
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_store_refuses_foreign_folders_later_formats_and_pickles(tmp_path, write):
    write("thesis/draft.txt", "x")
    with pytest.raises(MtlabError, match="did not make it"):
        store.save(tmp_path / "thesis", store.Manifest("x", "1", {}), {})
    write(f"new/{store.MANIFEST}", json.dumps({"format": store.FORMAT + 1}))
    with pytest.raises(MtlabError, match="later mtlab"):
        store.load(tmp_path / "new")
    store.save(tmp_path / "model", store.Manifest("x", "1", {}), {"a": np.ones(1)})
    np.save(tmp_path / "model/a.npy", np.array([{}], object), allow_pickle=True)
    with pytest.raises(MtlabError, match="damaged"):
        store.load(tmp_path / "model")
