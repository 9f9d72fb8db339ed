"""Tables as text, whose decimals are read apart from their words."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mtlab
from mtlab.text.fields import Fields

fields = st.one_of(
    st.text("0123456789.-+e猫", min_size=1, max_size=17),
    st.from_regex(r"[-+]?[0-9]{0,3}\.[0-9]{0,7}(e[-+]?[0-9]{0,2})?", fullmatch=True),
)


@settings(max_examples=150)
@given(st.lists(fields, min_size=1, max_size=5))
def test_any_field_keeps_its_spelling_and_has_pythons_value(tmp_path_factory, row):
    path = tmp_path_factory.getbasetemp() / "fields"
    path.write_text("\t".join(row), "utf-8")
    table = Fields(path, "table")
    words = table.words(table.lines.values)
    assert table.vocab.decode(words) == row
    for field, own in zip(row, table.lines.values[:, None], strict=True):
        try:
            expected = pytest.approx(float(field), rel=1e-12, abs=1e-290)
        except ValueError:
            with pytest.raises(mtlab.MtlabError, match="expected a number"):
                table.numbers(own, np.zeros(1, int))
        else:
            assert table.numbers(own, np.zeros(1, int))[0] == expected


def test_decimals_are_words_of_an_exported_model(write, tmp_path):
    lines = ["1.5 ... -0.25", "2.0e3 1.5", ". 1.2.3 1.5"]
    texts = dict.fromkeys(["train", "dev", "test"], (lines, lines))
    corpus = mtlab.open_corpus(None, "xx-yy", pretokenized=True, **texts)
    model = mtlab.train("phrase", corpus, tmp_path / "model")
    mtlab.export(model, tmp_path / "moses")
    both = (own.nbest(lines, 1) for own in (model, mtlab.load(tmp_path / "moses/moses.ini")))
    for (ours,), (theirs,) in zip(*both, strict=True):
        assert (theirs.text, theirs.score) == (ours.text, pytest.approx(ours.score, abs=1e-3))
