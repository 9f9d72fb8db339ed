"""Each model against enumeration of all alignments of small sentence pairs."""

import math
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtlab.align import em
from mtlab.align.agree import LexicalizedHMM
from mtlab.align.cells import CellIndex
from mtlab.align.classes import N_CLASSES
from mtlab.align.climbing import MAX_LENGTH
from mtlab.align.diagonal import NULL_PROBABILITY, Diagonal, _exp_digamma
from mtlab.align.grids import Probabilities, gather
from mtlab.align.hmm import HMM
from mtlab.align.ibm1 import Model1
from mtlab.align.ibm2 import Model2
from mtlab.align.ibm3 import Model3
from mtlab.align.ibm4 import Model4
from mtlab.align.ibm5 import Model5
from mtlab.align.stage import Side
from mtlab.core.bitext import Bitext

sentence = st.lists(st.sampled_from("abcd"), min_size=1, max_size=4).map(" ".join)
corpora = st.lists(st.tuples(sentence, sentence), min_size=1, max_size=3)
seeds = st.integers(0, 999)


class NearSightedHMM(LexicalizedHMM):
    """Word classes, and jumps beyond its reach even in these short sentences."""

    reach = 1
    expect = HMM.expect


class Case:
    """A tiny corpus under random parameters, in the forward direction."""

    def __init__(self, pairs, seed):
        self.random = np.random.default_rng(seed)
        self.index = CellIndex(Bitext.of(*zip(*pairs, strict=True)))
        self.bitext = bitext = self.index.bitext
        sizes = len(bitext.source_vocab), len(bitext.target_vocab)
        self.sides = [
            Side(np.arange(n + 1)[::-1], self.random.integers(3, size=n + 1, dtype=np.int32))
            for n in sizes
        ]
        self.t = self.draw(sizes[0] + 1, sizes[1])  # the last row is NULL's
        slots = self.t[self.index.partners.row_numbers(), self.index.partners.values]
        self.probabilities = Probabilities(
            np.column_stack([slots, slots]), self.t[-1], self.draw(sizes[0])
        )
        self.pairs = [
            (e.tolist(), f.tolist())
            for e, f in zip(bitext.source.rows(), bitext.target.rows(), strict=True)
        ]

    def draw(self, *shape):
        return self.random.uniform(0.05, 1, shape).astype(np.float32)

    def stage(self, kind, previous=None):
        stage = kind(*self.sides, previous)
        stage.maximize({name: 1e3 * self.draw(*t.shape) ** 4 for name, t in stage.tables.items()})
        return stage

    def grid(self):
        return gather(self.index.block(self.index.spans[0]), self.probabilities)[0]

    def lexical(self, e, f, a):
        return math.prod(
            float(self.t[e[i - 1] if i else -1, word]) for i, word in zip(a, f, strict=True)
        )

    def best(self, stage):
        return [
            tuple(a) for a in np.split(stage.best(self.grid()), self.bitext.target.offsets[1:-1])
        ]

    def check(self, stage, weighted):
        """`weighted` holds each pair's {alignment: probability}."""
        grid = self.grid()
        expectation = stage.expect(grid)
        for lane, ((e, f), weights) in enumerate(zip(self.pairs, weighted, strict=True)):
            total, posteriors = sum(weights.values()), np.zeros((len(f), len(e) + 1))
            for a, weight in weights.items():
                posteriors[range(len(f)), a] += weight / total
            assert expectation.log_likelihood[0, lane] == pytest.approx(math.log(total), abs=1e-4)
            assert grid.cells[0, : len(f), : len(e) + 1, lane] == pytest.approx(
                posteriors, abs=1e-4
            )
        return expectation.counts


def alignments(e, f):
    return product(range(len(e) + 1), repeat=len(f))


def model1(stage, e, f, a):
    return (len(e) + 1) ** -len(f)


def model2(stage, e, f, a):
    return math.prod(stage.tables["position"][len(e), j, i] for j, i in enumerate(a))


def diagonal(stage, e, f, a):
    def weight(i, j):
        return math.exp(-stage.tables["tension"][0] * abs(i / len(e) - j / len(f)))

    return math.prod(
        (1 - NULL_PROBABILITY) * weight(i, j) / sum(weight(k, j) for k in range(1, len(e) + 1))
        if i
        else NULL_PROBABILITY
        for j, i in enumerate(a, 1)
    )


def hmm_steps(stage, e, f, a):
    """For each word: its probability, and its jump and the share of that which `near` explains."""
    jumps, origin = stage.jumps(), 0

    def entry(table, classes, word, jump):
        row = 0 if word is None else classes[min(word, len(classes) - 1)]
        return float(table[row, stage.reach + jump]) if abs(jump) <= stage.reach else 0

    for word, i in zip(f, a, strict=True):
        if i == 0:  # the position is remembered
            yield jumps.null, 0, 0
            continue
        left = e[origin - 1] if origin else None
        near = [
            entry(jumps.leaving, jumps.given_class, left, k - origin) for k in range(1, len(e) + 1)
        ]
        scale = (1 - jumps.uniform) / (sum(near) + jumps.far * len(e))
        own = scale * near[i - 1] * entry(jumps.arriving, jumps.generated_class, word, i - origin)
        total = own + scale * jumps.far + jumps.uniform / len(e)
        yield (1 - jumps.null) * total, i - origin, own / total
        origin = i


def hmm(stage, e, f, a):
    return math.prod(probability for probability, _, _ in hmm_steps(stage, e, f, a))


@pytest.mark.parametrize(
    ("kind", "prior"),
    [(Model1, model1), (Model2, model2), (Diagonal, diagonal), (HMM, hmm), (NearSightedHMM, hmm)],
)
@given(pairs=corpora, seed=seeds)
def test_exact_models_equal_enumeration(kind, prior, pairs, seed):
    case = Case(pairs, seed)
    stage = case.stage(kind)
    weighted = [
        {a: prior(stage, e, f, a) * case.lexical(e, f, a) for a in alignments(e, f)}
        for e, f in case.pairs
    ]
    counts = case.check(stage, weighted)
    for weights, best in zip(weighted, case.best(stage), strict=True):
        assert weights[best] == pytest.approx(max(weights.values()), rel=1e-4)
    if kind is not NearSightedHMM:
        e, f = case.pairs[0]
        assert sum(prior(stage, e, f, a) for a in alignments(e, f)) == pytest.approx(1, abs=1e-4)
    expected = {name: np.zeros(values.shape) for name, values in counts.items()}
    for (e, f), weights in zip(case.pairs, weighted, strict=True):
        total = sum(weights.values())
        for a, weight in weights.items():
            if kind is Model2:
                expected["position"][len(e), range(len(f)), a] += weight / total
            for _, jump, share in hmm_steps(stage, e, f, a) if prior is hmm else ():
                if share:
                    expected["leaving"][0, stage.reach + jump] += share * weight / total
    if kind is Model2:
        assert counts["position"] == pytest.approx(expected["position"], abs=1e-4)
    for name in ("leaving", "arriving") if prior is hmm else ():
        assert counts[name].sum(axis=0) == pytest.approx(expected["leaving"][0], abs=1e-4)


@given(corpora, seeds)
def test_a_uniform_model_2_is_model_1(pairs, seed):
    case = Case(pairs, seed)
    case.check(
        Model2(*case.sides, None),
        [
            {a: model1(None, e, f, a) * case.lexical(e, f, a) for a in alignments(e, f)}
            for e, f in case.pairs
        ],
    )


@given(corpora, seeds)
def test_the_tension_follows_the_slope_of_the_likelihood(pairs, seed):
    case = Case(pairs, seed)
    stage = Diagonal(*case.sides, None)
    slope, sums = stage.expect(case.grid()).counts["tension"][0], []
    for tension in (3.95, 4.05):
        stage.tables["tension"][0] = tension
        sums.append(stage.expect(case.grid()).log_likelihood.sum())
    assert slope == pytest.approx((sums[1] - sums[0]) / 0.1, abs=1e-3)


def test_digamma():
    values = np.array([0.01, 1, 7.5])
    slopes = [(math.lgamma(x + 1e-7) - math.lgamma(x - 1e-7)) / 2e-7 for x in values]
    assert np.log(_exp_digamma(values)) == pytest.approx(slopes, abs=1e-5)


@pytest.mark.parametrize("joint", [False, True])
@given(pairs=corpora, seed=seeds)
def test_the_driver_adds_up_posteriors_or_their_products(joint, pairs, seed):
    case = Case(pairs, seed)
    stages = Model1(*case.sides, None), Model1(*case.sides[::-1], None)
    lexicon, _ = em.iterate(case.index, case.probabilities, stages, joint, lambda done: None)
    expected, from_null = np.zeros((*case.t.shape, 2)), np.zeros(case.t.shape[1])
    for e, f in case.pairs:
        t = case.t[np.ix_(e, f)]
        forward = t / (t.sum(axis=0) + case.t[-1, f])
        reverse = t / (t.sum(axis=1) + case.probabilities.source_null[e])[:, None]
        both = [forward * reverse] * 2 if joint else [forward, reverse]
        np.add.at(expected, np.ix_(e, f), np.stack(both, axis=-1))
        np.add.at(from_null, f, 1 - forward.sum(axis=0))
    slots = expected[lexicon.partners.row_numbers(), lexicon.partners.values]
    assert lexicon.counts[:, [0, -1]] == pytest.approx(slots, abs=1e-3)
    assert lexicon.target_null == pytest.approx(from_null, abs=1e-4)


def cepts(e, a):
    """Each word that has links, with their positions from 1."""
    all_cepts = ((i, [j for j, own in enumerate(a, 1) if own == i]) for i in range(1, len(e) + 1))
    return [(i, positions) for i, positions in all_cepts if positions]


def center(positions):
    return math.ceil(sum(positions) / len(positions))


def place3(stage, e, f, a):
    """The probability of each placement, and the table entry that it counts towards."""
    for i, positions in cepts(e, a):
        yield math.factorial(len(positions)), None
        for j in positions:
            entry = len(f), i, j - 1
            yield math.exp(stage.tables["distortion"][entry]), ("distortion", entry)


def place4(stage, e, f, a):
    before_class, origin = N_CLASSES, 0
    for i, positions in cepts(e, a):
        for k, j in enumerate(positions):
            own = stage.generated.classes[f[j - 1]]
            head = "head", (before_class, own, MAX_LENGTH + j - origin)
            name, entry = ("tail", (own, j - positions[k - 1] - 1)) if k else head
            yield math.exp(stage.tables[name][entry]), (name, entry)
        before_class, origin = stage.given.classes[e[i - 1]], center(positions)


def place5(stage, e, f, a):
    vacant, origin = list(range(1, len(f) + 1)), 0
    for _, positions in cepts(e, a):
        for k, j in enumerate(positions):
            start = positions[k - 1] if k else origin
            choices = [
                v for v in vacant[: len(vacant) - len(positions) + k + 1] if not k or v > start
            ]
            steps = {
                v: MAX_LENGTH + sum(u <= v for u in vacant) - sum(u <= start for u in vacant)
                for v in choices
            }
            row = min(k, 1), stage.generated.classes[f[j - 1]]
            weights = np.diff(stage.tables["vacancy"][row], prepend=0)
            yield (
                weights[steps[j]] / weights[list(steps.values())].sum(),
                ("vacancy", (*row, steps[j])),
            )
            vacant.remove(j)
        origin = center(positions)


def fertile(stage, place, e, f, a):
    m, unlinked, p1 = len(f), a.count(0), float(stage.tables["null"][1])
    if 2 * unlinked > m:
        return 0
    null = math.comb(m - unlinked, unlinked) * (1 - p1) ** (m - 2 * unlinked) * p1**unlinked
    null *= math.factorial(unlinked) / m**unlinked if stage.is_deficient else 1
    n = math.exp(sum(stage.tables["fertility"][word, a.count(i)] for i, word in enumerate(e, 1)))
    return null * n * math.prod(probability for probability, _ in place(stage, e, f, a))


def neighbourhood(e, a):
    moves = {(*a[:j], i, *a[j + 1 :]) for j in range(len(a)) for i in range(len(e) + 1)}
    swaps = {
        (*a[:j], a[k], *a[j + 1 : k], a[j], *a[k + 1 :]) for j, k in combinations(range(len(a)), 2)
    }
    return moves | swaps


FERTILITY_MODELS = [(Model3, place3), (Model4, place4), (Model5, place5)]
longer = st.lists(st.sampled_from("abcd"), min_size=1, max_size=7).map(" ".join)


@pytest.mark.parametrize(("kind", "place"), FERTILITY_MODELS)
@given(pairs=st.lists(st.tuples(longer, longer), min_size=1, max_size=2), seed=seeds)
def test_incremental_scores_and_counts_equal_full_rescoring(kind, place, pairs, seed):
    case = Case(pairs, seed)
    stage = case.stage(kind, case.stage(HMM))
    stage.hopeless = 500.0
    weighted, expected = [], Counter()
    for (e, f), best in zip(case.pairs, case.best(stage), strict=True):
        weights = {
            a: fertile(stage, place, e, f, a) * case.lexical(e, f, a)
            for a in neighbourhood(e, best)
        }
        assert 0 < max(weights.values()) <= weights[best] * 1.0001
        weighted.append(weights)
        for a, weight in weights.items():
            share = weight / sum(weights.values())
            events = [event for _, event in place(stage, e, f, a) if event]
            events += [("fertility", (word, a.count(i))) for i, word in enumerate(e, 1)]
            events += [("null", 1)] * a.count(0) + [("null", 0)] * (len(f) - 2 * a.count(0))
            for event in events:
                expected[event] += share
    counts = case.check(stage, weighted)
    for (name, entry), count in expected.items():
        assert counts[name][entry] == pytest.approx(count, abs=1e-3)
    assert sum(c.sum() for c in counts.values()) == pytest.approx(expected.total(), abs=1e-2)


@pytest.mark.parametrize(("kind", "place"), FERTILITY_MODELS)
def test_only_model_5_gives_all_its_probability_to_real_sentences(kind, place):
    case = Case([("a b c", "a a a a a")], 0)
    stage, (e, f) = case.stage(kind), case.pairs[0]
    mass = sum(
        math.prod(probability for probability, _ in place(stage, e, f, a))
        for a in alignments(e, f)
        if [a.count(i) for i in range(4)] == [1, 2, 0, 2]
    )
    assert mass == pytest.approx(1) if kind is Model5 else mass < 0.9
