import numpy as np
import pytest

from optsweep import codec
from optsweep.runs import METRICS, Runs


def random_runs(count, m=3, checkpoints=4, first=5):
    """Arbitrary bits, so NaNs with payloads, infinities and negative zeros all occur."""
    rng = np.random.default_rng(0)

    def bits(dtype, *shape):
        size = np.prod(shape) * np.dtype(dtype).itemsize
        return np.frombuffer(rng.bytes(size), dtype).reshape(shape)

    arrays = bits("<f8", count, m), bits("<u4", count, 51, 2), bits("<f8", count, checkpoints, 9)
    return Runs(first, bits(METRICS, count), *arrays)


@pytest.mark.parametrize("count", [1, 7, 20_000])
def test_every_bit_comes_back(count):
    runs = random_runs(count)
    batches = codec.encode("cell", runs, "machine", "1.0")
    back = Runs.joined(map(codec.decode, batches))
    assert back.first == 5
    for part in codec.PARTS:
        assert getattr(back, part).shape == getattr(runs, part).shape
        assert getattr(back, part).tobytes() == getattr(runs, part).tobytes()


def test_batches_are_capped_and_consecutive():
    batches = codec.encode("cell", random_runs(20_000), "machine", "1.0")
    assert len(batches) == 4
    assert max(batch.size for batch in batches) < codec.BATCH_BYTES * 1.01
    assert [batch.first for batch in batches] == [5, *(batch.stop for batch in batches[:-1])]


def test_a_part_is_read_without_the_others():
    runs = random_runs(7)
    (batch,) = codec.encode("cell", runs, "machine", "1.0")
    back = codec.decode(batch._replace(trajectory=b"", final_x=b"", metrics=b""), ("hits",))
    assert len(back) == 7
    np.testing.assert_array_equal(back.hits, runs.hits)


def test_damage_is_noticed():
    (batch,) = codec.encode("cell", random_runs(7), "machine", "1.0")
    damaged = bytearray(batch.final_x)
    damaged[50] ^= 1
    with pytest.raises(Exception, match="checksum"):
        codec.decode(batch._replace(final_x=bytes(damaged)))
