import threading
import time
from functools import partial

from distributed import Client, LocalCluster

from crcdash.runs.cluster import dispatcher


def after(seconds, value):
    time.sleep(seconds)
    return value


def test_workers_may_come_and_go_while_chunks_finish(monkeypatch):
    monkeypatch.setattr(dispatcher, "_MOST_TRIES", 1_000)
    options = {
        "host": "127.0.0.1",
        "protocol": "tcp",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=4, processes=False, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        steady, flighty = client.scheduler_info()["workers"]
        executor = dispatcher.Dispatcher(client)
        futures = [executor.submit(partial(after, 0.02 + n % 7 / 500, n)) for n in range(300)]

        def flicker():
            while not all(future.done() for future in futures):
                for workers in ({steady: 4, flighty: 4}, {steady: 4}):
                    executor.use(workers)
                    time.sleep(0.04)

        threading.Thread(target=flicker, daemon=True).start()
        assert [future.result(60) for future in futures] == list(range(300))
