from tests.library.cells import runs_of


def test_a_crossover_rate_of_zero_does_not_last():
    """If it did, as in the paper, a third of these runs would succeed, and not three quarters."""
    runs = runs_of(32, method="lshade", function="bbob_f20", m=10, budget=100_000)
    assert (runs.metrics["best_value"] <= 1e-8).mean() > 0.55
