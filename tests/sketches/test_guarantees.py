from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from retold import InputError
from retold import sketches as sk
from retold.sketches.items import hash_column

N = 20_000
RNG = np.random.default_rng(0)
STREAMS = {
    "skewed": RNG.zipf(1.3, N) % 10**9,
    "distinct": np.arange(N),
    "one item": np.zeros(N, int),
    "high bits only": np.arange(N) % 5000 << 45,
    "one more than the counters": np.arange(N) % 101,
    "heavy at the end": np.concatenate([np.arange(N - 500), np.full(500, -1)]),
    "in runs": np.sort(RNG.zipf(1.5, N) % 1000),
    "long common ends": pl.Series([f"{'x' * 37}{i % 7000}{'y' * 41}" for i in range(N)]),
}
FREQUENT = [sk.MisraGries, sk.LossyCounting, sk.SpaceSaving]


@pytest.fixture(params=STREAMS)
def stream(request):
    return pl.Series(STREAMS[request.param])


def holds(estimate, truth):
    return (
        estimate.low <= truth <= estimate.high and estimate.low <= estimate.value <= estimate.high
    )


@pytest.mark.parametrize("kind", FREQUENT)
@pytest.mark.parametrize("parts", [1, 7])
def test_frequent_counts_are_within_bounds_also_when_merged(kind, parts, stream):
    sketch, truth = kind(0.01), Counter(stream)
    for part in stream.to_frame().iter_slices(-(-N // parts)):
        sketch = kind(0.01).update(part.to_series()).merge(sketch.copy())
    top = sketch.top()
    assert sketch.bound <= 0.01 * N
    assert all(low <= truth[item] <= high <= low + sketch.bound for item, low, high in top)
    assert {item for item in truth if truth[item] > sketch.bound} <= {row.item for row in top}
    assert all(holds(sketch.count(item), count) for item, count in truth.most_common(30))
    assert len(top) <= (100 if kind is not sk.LossyCounting else 100 * np.log2(N / 100))


def test_misra_gries_matches_naive_twin(stream):
    counters = Counter()
    for item in stream:
        if item in counters or len(counters) < 19:
            counters[item] += 1
        else:
            counters -= Counter(counters.keys())
    sketch = sk.MisraGries(0.05).update(stream)
    assert {item: high - sketch.bound for item, _, high in sketch.top()} == counters


def test_lossy_counting_matches_naive_twin(stream):
    entries = {}
    for seen, item in enumerate(stream):
        entries.setdefault(item, [0, seen // 50])[0] += 1
        if seen % 50 == 49:
            entries = {key: entry for key, entry in entries.items() if sum(entry) > seen // 50 + 1}
    top = sk.LossyCounting(0.02).update(stream[:777]).update(stream[777:]).top()
    assert {item: [low, high - low] for item, low, high in top} == entries


def test_space_saving_matches_naive_twin(stream):
    entries = []
    for item in stream[:5000]:
        if found := [entry for entry in entries if entry[0] == item]:
            found[0][1:] = found[0][1] + 1, found[0][2] + 1
        elif len(entries) < 10:
            entries.append([item, 1, 1])
        else:
            least = min(entries, key=lambda entry: entry[2])
            least[:] = item, 1, least[2] + 1
    top = sk.SpaceSaving(0.1).update(stream[:777]).update(stream[777:5000]).top()
    assert sorted(top) == sorted(map(tuple, entries))


def test_count_min_is_never_low_and_seldom_past_its_bound(stream):
    sketch, (items, truth) = sk.CountMin(0.005).update(stream), stream.value_counts().get_columns()
    excess = sketch.counts(items) - truth.to_numpy()
    assert excess.min() >= 0
    assert (excess > sketch.bound).mean() <= 0.01
    assert holds(sketch.count(items[0]), truth[0])


@pytest.mark.parametrize("kind", [sk.BloomFilter, sk.CountingBloomFilter])
def test_bloom_misses_nothing_and_keeps_its_rate(kind, stream):
    sketch = kind(stream.n_unique(), 0.01).update(stream)
    assert sketch.contains(stream).all()
    assert stream[0] in sketch
    measured = sketch.contains(np.arange(100_000) * 3 + 2**40 + 1).mean()
    assert measured <= 0.0125
    assert measured == pytest.approx(sketch.false_positive_rate(), abs=0.0012)
    assert sketch.expected_rate(stream.n_unique()) <= 0.01


def test_a_small_bloom_filter_reaches_a_tiny_rate():
    assert sk.BloomFilter(50, 1e-8).update(range(50)).contains(np.arange(50, 10**6)).sum() <= 1


def test_counting_bloom_forgets_and_never_wraps():
    sketch = sk.CountingBloomFilter(1000, 1e-4).update(["busy"] * 256).update(["a", "b", "b"])
    sketch.merge(sk.CountingBloomFilter(1000, 1e-4).update(["busy"]))
    sketch.subtract(["busy"] * 256 + ["a"])
    sketch.remove("b")
    assert sketch.contains(["busy", "a", "b"]).tolist() == [True, False, True]
    before = sketch.to_bytes()
    with pytest.raises(InputError, match="Nothing changed"):
        sketch.subtract(["b", "b"])
    assert sketch.to_bytes() == before


@pytest.mark.parametrize("kind", [sk.HyperLogLog, sk.FlajoletMartin])
def test_distinct_counts_hold_their_range(kind, stream):
    held = [holds(kind(0.03, seed=s).update(stream).count(), stream.n_unique()) for s in range(10)]
    assert sum(held) >= 9


@pytest.mark.parametrize("kind", [sk.HyperLogLog, sk.FlajoletMartin])
@pytest.mark.parametrize("size", [3, 100, 1500, 50_000])
def test_distinct_counts_have_their_stated_error_at_every_size(kind, size):
    items = np.arange(2 * size) % size
    errors = [kind(0.05, seed=s).update(items).count().value / size - 1 for s in range(60)]
    assert np.sqrt(np.mean(np.square(errors))) < 0.055
    assert abs(np.mean(errors)) < 0.015
    assert kind().count() == (0, 0, 0)


@pytest.mark.parametrize("density", [0.002, 0.3, 1])
@pytest.mark.parametrize("timed", [False, True])
def test_dgim_is_within_its_error_for_any_recent_span(density, timed):
    rng = np.random.default_rng(1)
    bits = (rng.random(N) < density) & (np.arange(N) // 3000 != 2)
    times = np.cumsum(rng.choice([0, 0, 1, 9], N)) - 500 if timed else np.arange(N) + 1
    sketch = sk.DGIM(2000, 0.05)
    for stop in range(500, N + 1, 500):
        sketch.update(bits[stop - 500 : stop], times[stop - 500 : stop] if timed else None)
        for last in (1, 130, 2000):
            truth, count = (
                bits[:stop][times[:stop] > times[stop - 1] - last].sum(),
                sketch.count(last),
            )
            assert holds(count, truth)
            assert abs(count.value - truth) <= 0.05 * truth


def test_dgim_takes_datetimes_and_refuses_to_go_back():
    sketch, start = sk.DGIM(timedelta(hours=1)), datetime(2024, 1, 1, tzinfo=UTC)
    for minutes in (0, 30, 70):
        sketch.add(True, start + timedelta(minutes=minutes))
    assert sketch.copy().count().value == 2
    assert sketch.count(timedelta(minutes=5)).value == 1
    for bit, time in [(1, start), (1, None), (1, 5), (2, start + timedelta(1))]:
        with pytest.raises(InputError):
            sketch.add(bit, time)


def test_key_sample_keeps_every_repeat_of_a_share_of_keys(stream):
    sketch, truth = sk.KeySample(0.2).update(stream), Counter(stream)
    kept = Counter(sketch.sample())
    assert all(truth[key] == count and key in sketch for key, count in list(kept.items())[:200])
    assert stream.filter(sketch.keeps(stream)).to_list() == sketch.sample()
    assert holds(sketch.count(), len(truth))
    assert sk.KeySample(1).update(stream).count() == (len(truth),) * 3


def test_reservoir_favours_no_position_even_after_a_lopsided_merge():
    picks = np.zeros(40)
    for seed in range(400):
        left, right = (
            sk.Reservoir(10, seed=seed).update(part) for part in (range(8), range(8, 40))
        )
        picks[left.merge(right).sample()] += 1
    assert picks.sum() == 4000
    assert ((picks - 100) ** 2 / 75).sum() < 70  # Chi-squared, with 39 degrees of freedom.


def test_samples_are_sized_from_an_error(stream):
    share = sk.Reservoir.for_error(0.05).update(stream).share(lambda item: item == stream[0])
    assert holds(share, (stream == stream[0]).mean())
    assert share.high - share.value <= 0.05
    assert sk.KeySample.for_error(0.1, 9900).settings["share"] == pytest.approx(0.01)


@pytest.mark.parametrize("size", [4, 3000])
def test_similarities_have_their_stated_error(size):
    a, b = np.arange(size), np.arange(size) + size // 2
    pairs = [
        (sk.MinHash, sk.MinHash.jaccard, 1 / 3),
        (sk.SimHash, sk.SimHash.cosine, 1 / 2),
    ]
    for kind, compare, truth in pairs:
        found = [compare(*(kind(0.05, seed=s).update(x) for x in (a, b))) for s in range(40)]
        assert np.sqrt(np.mean([(each.value - truth) ** 2 for each in found])) < 0.055
        assert sum(holds(each, truth) for each in found) >= 38
        assert compare(kind(), kind()).value == 0


def test_signatures_of_many_sets_are_those_of_each():
    sets = [["a", "b"], [], ["a long enough string", "b", "b"]]
    expected = [sk.MinHash().update(items).signature() for items in sets]
    for form in (sets, list(map(set, sets)), pl.Series(sets)):
        assert np.array_equal(sk.MinHash().signatures(form), expected)


def test_every_byte_and_the_length_change_the_hash():
    items = [bytes(size) for size in range(70)]
    items += [
        bytes(at) + bytes([1 << bit]) + bytes(size - at - 1)
        for size in range(70)
        for at in range(size)
        for bit in range(8)
    ]
    hashes = hash_column(pl.Series(items), 0)
    assert np.unique(hashes).size == len(items)
    ones = np.unpackbits(hashes.view(np.uint8)).reshape(-1, 64).mean(axis=0)
    assert abs(ones - 0.5).max() < 0.02
