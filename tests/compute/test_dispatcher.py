import threading
import time
from concurrent.futures import Future
from functools import partial

import pytest
from distributed import Client, KilledWorker, LocalCluster
from distributed.comm import CommClosedError

from crcdash.compute.cluster import dispatcher
from crcdash.errors import RunFailedError


def after(seconds, value):
    time.sleep(seconds)
    return value


def test_workers_may_come_and_go_while_chunks_finish(monkeypatch):
    monkeypatch.setattr(dispatcher, "_MAX_TRIES", 1_000)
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


class FakeClient:
    """Runs nothing: a test says how each attempt ends."""

    def __init__(self):
        self.attempts = []

    def get_executor(self, **_):
        return self

    def submit(self, *_):
        self.attempts.append(Future())
        return self.attempts[-1]


def chunk_after_deaths(count, how):
    client = FakeClient()
    executor = dispatcher.Dispatcher(client)
    executor.use({"worker-0": 1})
    chunk = executor.submit(int)
    for death in range(count):
        assert (chunk.done(), len(client.attempts)) == (False, death + 1)
        if how == "killed":
            client.attempts[-1].set_exception(KilledWorker("chunk", f"worker-{death}", 0))
        elif how == "cut off":
            client.attempts[-1].set_exception(CommClosedError())
        else:
            executor.use({f"worker-{death + 1}": 1})
    return chunk, client.attempts, executor


each_death = pytest.mark.parametrize("how", ["killed", "cut off", "replaced"])


@each_death
def test_a_chunk_is_tried_again_after_three_workers_die(how):
    chunk, attempts, _ = chunk_after_deaths(3, how)
    assert len(attempts) == 4
    attempts[-1].set_result("done")
    assert chunk.result(0) == "done"


@each_death
def test_a_chunk_fails_when_the_fourth_worker_dies_and_the_next_still_runs(how):
    chunk, attempts, executor = chunk_after_deaths(4, how)
    with pytest.raises(RunFailedError) as failure:
        chunk.result(0)
    assert str(failure.value) == (
        "4 workers died on the same piece of work. They may be short of memory."
    )
    assert len(attempts) == 4
    following = executor.submit(int)
    attempts[4].set_result("done")
    assert following.result(0) == "done"
