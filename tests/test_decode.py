import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtlab import score_lm, train_lm
from mtlab.core.ragged import Ragged, offsets_of
from mtlab.core.vocab import Vocab
from mtlab.decode.decoder import Decoder
from mtlab.decode.features import starting_weights
from mtlab.decode.scored import ScoredDecoder
from mtlab.lm.target import TargetModel
from mtlab.metrics import bleu
from mtlab.metrics.edits import word_errors
from mtlab.phrase.table import PhraseTable
from mtlab.report.translations import shares
from mtlab.text.corpus import Split
from mtlab.tune import gis, mert, tuner
from mtlab.tune.pool import Pool
from mtlab.tune.rescoring import Rescorer

SOURCE, TARGET = Vocab("abc"), Vocab("wxyz")
TEXT = ["w x y", "x y z", "z w", "y y x w"]


def random_decoder(seed, limit, reorders=True):
    random = np.random.default_rng(seed)
    sources = [[0], [1], [0, 1], [1, 2], [2, 0], [0, 0, 1]]
    counts = random.integers(1, 3, len(sources))
    size = counts.sum()
    table = PhraseTable(
        Ragged.of(sources),
        offsets_of(counts),
        Ragged.of([random.integers(4, size=random.integers(3)) for _ in range(size)]),
        -random.random((size, 4), np.float32),
        -random.random((size, 6 * reorders), np.float32),
        np.zeros(size, np.int64),
    )
    model = train_lm(TEXT, order=3)
    weights = starting_weights(table)
    weights += random.normal(0, 0.3, len(weights))
    shared = {"source_vocab": SOURCE, "target_vocab": TARGET, "lm": TargetModel.of(model, TARGET)}
    return Decoder(**shared, table=table, weights=weights, distortion_limit=limit), model


def derivations(decoder, words, covered=frozenset(), position=0):
    """Every legal order of (start, end, entry); the entry of a copied word is None."""
    if len(covered) == len(words):
        yield ()
        return
    table, gap = decoder.table, min(set(range(len(words))) - covered)
    known = ["".join(SOURCE.decode(row)) for row in table.sources.rows()]
    for start in range(len(words)):
        for end in range(start + 1, len(words) + 1):
            jumps = abs(start - position), (end - gap) * (start > gap)
            if covered & set(range(start, end)) or max(jumps) > decoder.distortion_limit:
                continue
            phrase = words[start:end]
            at = known.index(phrase) if phrase in known else None
            for entry in (
                [None] * (len(phrase) == 1)
                if at is None
                else range(*table.first_entry[at : at + 2])
            ):
                for rest in derivations(decoder, words, covered | set(range(start, end)), end):
                    yield ((start, end, entry), *rest)


def describe(decoder, words, steps):
    """The text, the features but for the language model's, and the number of copies."""
    table, output, before = decoder.table, [], (-1, 0, None)
    scores, turns, distortion = np.zeros(4), np.zeros(6), 0
    for start, end, entry in steps:
        output += [words[start]] if entry is None else TARGET.decode(table.targets.row(entry))
        scores += 0 if entry is None else table.scores[entry]
        distortion -= abs(start - before[1])
        turn = 0 if start == before[1] else 1 if end == before[0] else 2
        for own, column in ((entry, turn), (before[2], 3 + turn)):
            if own is not None and table.reordering.shape[1]:
                turns[column] += table.reordering[own, column]
        before = start, end, entry
    features = {
        "TranslationModel0": scores,
        "LexicalReordering0": turns,
        "Distortion0": [distortion],
    }
    features |= {"WordPenalty0": [-len(output)], "PhrasePenalty0": [len(steps)]}
    return " ".join(output), features, sum(entry is None for _, _, entry in steps)


@given(
    st.text("abcx?", min_size=1, max_size=4),
    st.integers(0, 999),
    st.integers(0, 4),
    st.booleans(),
)
def test_a_wide_beam_equals_exhaustive_search(words, seed, limit, reorders):
    decoder, _ = random_decoder(seed, limit, reorders)
    scored = []
    for steps in derivations(decoder, words):
        text, features, copies = describe(decoder, words, steps)
        ids = np.append(decoder.lm.ids, 0)[TARGET.lookup(text.split())]
        features["LM0"] = math.log(10) * decoder.lm.lookup.score(Ragged.of([ids]))
        score = sum(decoder.weights[at] @ features[name] for name, at in decoder.places.items())
        scored.append((score - 100 * copies, text, features))
    best = {}
    for score, text, _ in sorted(scored, key=lambda row: -row[0]):
        best.setdefault(text, score)

    found = decoder.search([" ".join(words)], 8, 2000)[0]
    assert len(found) >= min(3, len(best))
    assert [h.score for h in found] == pytest.approx(list(best.values())[: len(found)], abs=1e-4)
    for hypothesis in found:
        assert any(
            text == hypothesis.text
            and all(np.allclose(v, features[n], atol=1e-4) for n, v in hypothesis.features.items())
            for score, text, features in scored
            if abs(score - hypothesis.score) < 1e-4
        )
        assert sum(shares(hypothesis, decoder.named_weights).values()) == pytest.approx(
            hypothesis.score, abs=1e-4
        )


@given(st.text("abc?", min_size=60, max_size=150), st.integers(0, 999), st.sampled_from([0, 3, 50]))
def test_a_narrow_beam_covers_every_word_once(words, seed, limit):
    decoder, model = random_decoder(seed, limit)
    for hypothesis in decoder.search([" ".join(words)], 3, 2)[0]:
        covered = [at for phrase in hypothesis.phrases for at in range(phrase.start, phrase.end)]
        assert sorted(covered) == list(range(len(words)))
        expected = math.log(10) * score_lm(model, [hypothesis.text]).log_probs[0]
        assert hypothesis.features["LM0"][0] == pytest.approx(expected, rel=1e-4)


def random_pool(random, n_sentences=4, n_each=6):
    size = n_sentences * n_each
    texts = [Ragged.of(random.integers(3, size=(rows, 7))) for rows in (size, n_sentences)]
    statistics = bleu.statistics(texts[0], texts[1:], np.arange(size) // n_each)
    features = np.column_stack(
        [random.integers(3, size=size), random.normal(size=size), np.ones(size)]
    )
    errors = word_errors(*texts, np.arange(size) // n_each)
    return Pool(np.arange(0, size + 1, n_each), features, np.zeros(size), statistics, errors)


def pool_bleu(pool, weights):
    best = (pool.features @ weights).reshape(len(pool.offsets) - 1, -1).argmax(
        axis=1
    ) + pool.offsets[:-1]
    assert pool.leaders(weights).tolist() == best.tolist()
    return bleu.score(pool.statistics[best].sum(axis=0))


@given(st.integers(0, 999), st.integers(0, 2))
def test_the_line_search_finds_the_best_of_all_steps(seed, feature):
    random = np.random.default_rng(seed)
    pool, weights, axis = random_pool(random), random.normal(size=3), np.eye(3)[feature]
    scores, slopes = pool.features @ weights, pool.features[:, feature]
    pairs = [(a, b) for a in range(24) for b in range(a - a % 6, a) if slopes[a] != slopes[b]]
    crossings = [(scores[a] - scores[b]) / (slopes[b] - slopes[a]) for a, b in pairs]
    steps = [0, *(crossing + side for crossing in crossings for side in (-1e-6, 1e-6))]
    step, value = mert.LineSearch(pool).best_step(scores, feature)
    assert value == pytest.approx(max(pool_bleu(pool, weights + s * axis) for s in steps))
    assert pool_bleu(pool, weights + step * axis) == pytest.approx(value)


@pytest.mark.parametrize("name", ["mert", "mira"])
def test_optimisers_find_the_feature_that_predicts_bleu(name):
    random = np.random.default_rng(0)
    pool = random_pool(random, 200, 10)
    pool.features[:, 0] = pool.statistics[:, bleu.MATCHES].sum(axis=1)
    weights = tuner.OPTIMIZERS[name](pool, np.array([-0.1, 1.0, 0.3]), random)
    assert pool_bleu(pool, weights) > 0.97 * pool_bleu(pool, np.array([1, 1e-3, 0]))


@given(*[st.lists(st.integers(0, 2), max_size=5)] * 2)
def test_word_errors_equal_their_recursive_definition(output, reference):
    def edits(a, b):
        if not (a and b):
            return len(a) + len(b)
        return min(edits(a[1:], b[1:]) + (a[0] != b[0]), edits(a[1:], b) + 1, edits(a, b[1:]) + 1)

    found = word_errors(Ragged.of([output]), Ragged.of([reference]), np.zeros(1, int))
    assert found[0] == edits(output, reference)


@pytest.mark.parametrize("seed", range(3))
def test_scaling_climbs_to_the_optimum_of_gradient_ascent(seed):
    random = np.random.default_rng(seed)
    pool, start = random_pool(random, 40), np.array([1.0, -1.0, 0.3])
    errors = pool.errors.reshape(40, 6)
    is_reference = errors == errors.min(axis=1, keepdims=True)
    wanted = (is_reference / is_reference.sum(axis=1, keepdims=True)).ravel()

    def posteriors(weights):
        odds = np.exp(pool.features @ weights).reshape(40, 6)
        return (odds / odds.sum(axis=1, keepdims=True)).ravel()

    steps = [gis.optimize(pool, start, random, count) for count in (0, 1, 2, 3, 10, 2000)]
    assert (np.diff([wanted @ np.log(posteriors(weights)) for weights in steps]) > 0).all()
    optimum = start
    for _ in range(500):
        optimum = optimum + 0.02 * (wanted - posteriors(optimum)) @ pool.features
    assert steps[-1] == pytest.approx(optimum, abs=1e-4)


class FondOfZ:
    def score(self, sources, targets):
        return [float(target.count("z")) for target in targets]


def test_a_further_feature_is_summed_over_phrases_and_is_idle_at_weight_zero():
    plain, source = random_decoder(1, 6)[0], ["a b a a b", "b c a"]
    scored = ScoredDecoder.adding(plain, FondOfZ())
    scored = replace(scored, weights=np.insert(plain.weights, 8, 0))
    for ours, theirs in zip(scored.search(source, 5, 99), plain.search(source, 5, 99), strict=True):
        assert [(h.text, pytest.approx(h.score)) for h in ours] == [
            (h.text, h.score) for h in theirs
        ]
        assert all(h.features["TranslationModel0"][4] == h.text.count("z") for h in ours)


def test_rescoring_learns_to_trust_a_scorer_that_knows_the_references():
    decoder, source = random_decoder(1, 6)[0], ["a b a a b", "b a b a a", "a a b b a"]
    lists = decoder.search(source, 100, None)
    dev = Split(source, [max(own, key=lambda h: len(h.text)).text for own in lists])

    class Knowing:
        def score(self, sources, targets):
            return [
                float(pair in zip(*dev, strict=True)) for pair in zip(sources, targets, strict=True)
            ]

    start = Rescorer(decoder, [Knowing()], np.append(decoder.weights, 0))
    assert [own[0].text for own in start.search(source, 1, None)] == [own[0].text for own in lists]
    assert tuner.dev_bleu(start, dev) < 90
    assert tuner.dev_bleu(start.tuned(dev, "mert", 1)[0], dev) == pytest.approx(100)


def test_merging_drops_repeated_candidates():
    pool = random_pool(np.random.default_rng(0))
    assert pool.merged(pool).offsets.tolist() == pool.offsets.tolist()


@pytest.mark.parametrize("name", tuner.OPTIMIZERS)
@pytest.mark.parametrize("references", [["w x y z w", "x y z", "y y x w"], ["q", "q", "w q"]])
def test_tuning_on_three_lines_never_ends_below_its_start(name, references):
    decoder, dev = random_decoder(1, 6)[0], Split(["a b a b", "b a c", "a a b b"], references)

    def dev_bleu(candidate):
        return bleu.corpus_bleu(
            [best.text for (best,) in candidate.search(dev.source, 1, tuner._BEAM)], dev.target
        )

    tuned, score = tuner.tune(decoder, dev, name, True, 1)
    assert dev_bleu(tuned) == pytest.approx(score)
    assert score >= dev_bleu(decoder)


def test_tuning_widens_the_distortion_limit_only_where_that_pays():
    decoder, source = random_decoder(1, 12)[0], ["a b c a", "b b a"]
    dev = tuner._DevSet(decoder, Split(source, ["w x y z", "x y z w"]))
    assert tuner._with_best_limit(replace(decoder, distortion_limit=20), dev).distortion_limit == 6
