from concurrent.futures import ThreadPoolExecutor

import pytest

from optsweep import OptsweepError
from optsweep.client import server_lock
from optsweep.client.settings import Settings
from optsweep.service_errors import Conflict


def test_racing_starts_agree_on_one_private_token(tmp_path):
    settings = Settings(home=tmp_path / "new")
    with ThreadPoolExecutor(16) as threads:
        tokens = set(threads.map(lambda _: settings.api_token(), range(16)))
    assert tokens == {(settings.home / "token").read_text().strip()}
    assert settings.cluster_token() not in tokens
    assert {path.stat().st_mode & 0o777 for path in settings.home.iterdir()} == {0o600}
    assert settings.home.stat().st_mode & 0o777 == 0o700


def test_the_environment_overrides_the_token_unless_it_is_empty(monkeypatch):
    monkeypatch.setenv("OPTSWEEP_TOKEN", "chosen")
    assert Settings.load().api_token() == "chosen"
    assert "chosen" not in repr(Settings.load())
    monkeypatch.setenv("OPTSWEEP_TOKEN", "")
    assert len(Settings.load().api_token()) == 64


@pytest.mark.parametrize(
    ("name", "value"), [("CPUS", "two"), ("TOKEN", "a b"), ("PLUGINS", "no.py")]
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"OPTSWEEP_{name}", value)
    with pytest.raises(OptsweepError, match=f"OPTSWEEP_{name}"):
        Settings.load()


def test_settings_pass_to_another_process(monkeypatch, tmp_path, troubles):
    settings = Settings.load(home=tmp_path, cpus=0, plugins=[troubles, __file__])
    for name, value in settings.environment().items():
        monkeypatch.setenv(name, value)
    assert Settings.load() == settings.model_copy(update={"plugins": []})


def test_only_a_living_server_is_found(tmp_path):
    settings = Settings(home=tmp_path)
    with server_lock.occupy(settings, temporary=False) as publish:
        publish("http://127.0.0.1:1")
        left_behind = (tmp_path / server_lock.SERVER_LOCK).read_text()
        assert server_lock.find(settings).url == "http://127.0.0.1:1"
        with (
            pytest.raises(Conflict, match=r"at http://127\.0\.0\.1:1 "),
            server_lock.occupy(settings, False),
        ):
            pass
    (tmp_path / server_lock.SERVER_LOCK).write_text(left_behind)
    assert server_lock.find(settings) is None
