import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from optsweep import OptsweepError
from optsweep_workers.node import Head, RayNode
from optsweep_workers.node_process import private_home
from tests.servers import running

#: Does as the dashboard does at its start, with the one function that would reach out stubbed.
AS_THE_DASHBOARD = """
import inspect, os
from ray._common.usage import usage_lib
from ray.dashboard.modules.usage_stats import usage_stats_head

path = "~/ray_bootstrap_config.yaml"
assert path in inspect.getsource(usage_stats_head)
usage_lib.get_cloud_from_metadata_requests = lambda: print("asked")
usage_lib.get_cluster_config_to_report(os.path.expanduser(path))
print("then")
usage_lib.get_cluster_config_to_report("missing.yaml")
"""


def test_the_private_home_is_what_stops_the_metadata_query(tmp_path):
    env = os.environ | {"HOME": str(private_home(tmp_path))}
    output = subprocess.check_output([sys.executable, "-c", AS_THE_DASHBOARD], env=env, text=True)
    assert output.split() == ["then", "asked"]


def test_the_dashboard_has_the_private_home_and_workers_the_real_one(server):
    server.dashboard()
    homes = {" ".join(p.cmdline()[:3]): p.environ().get("HOME") for p in running(server.family())}
    (dashboard,) = (home for name, home in homes.items() if "dashboard.py" in name)
    (raylet,) = (home for name, home in homes.items() if "raylet/raylet" in name)
    assert (Path(dashboard) / "ray_bootstrap_config.yaml").exists()
    assert raylet == str(Path.home())


def test_every_socket_is_on_loopback(server, client):
    client.submit(method="gd", function="ackley", m=2, seed=401).wait(120, progress=False)
    server.dashboard()
    sockets = [each for process in running(server.family()) for each in process.net_connections()]
    assert sum(each.status == psutil.CONN_LISTEN for each in sockets) > 5
    addresses = {end.ip for each in sockets for end in (each.laddr, each.raddr) if end}
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


@pytest.mark.parametrize("role", ["auto", "ray://127.0.0.1:1", "127.0.0.1:99999", Head("0.0.0.0")])
def test_an_unusable_address_is_refused_before_ray_starts(role):
    with pytest.raises(OptsweepError, match="address"):
        RayNode("token", role, 0)


def test_a_node_that_is_still_starting_can_be_closed():
    with RayNode("token", Head(), 0) as node:
        assert (node.folder / "token").stat().st_mode & 0o777 == 0o600
    assert not node.alive()
    assert not node.folder.exists()
