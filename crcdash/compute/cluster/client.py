"""A Dask cluster as `Workers`. Only workers with this very version of crcdash are given chunks."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from distributed import Client, LocalCluster

from crcdash.compute.cluster.certificates import security
from crcdash.compute.cluster.dispatcher import SCHEDULER_LOST, Dispatcher
from crcdash.compute.cluster.settings import apply_settings, lower_priority
from crcdash.compute.jobs import Workers, WorkersLostError
from crcdash.errors import RunFailedError
from crcdash.fingerprint import product_version

log = logging.getLogger(__name__)

# Judgements: time for a worker to start or to answer, against leaving a user waiting.
SECONDS_TO_AWAIT_WORKERS = 120.0
_SECONDS_TO_AWAIT_BETTER_WORKERS = 5.0
_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_TO_TIDY, _SECONDS_TO_ANSWER = 1.5, 5.0


@contextmanager
def connected(scheduler: str | None, local_workers: int) -> Iterator[Workers]:
    apply_settings()
    with ExitStack() as stack:
        try:
            if scheduler:
                tls = security(required=False)
                client = Client(scheduler, timeout=5, set_as_default=False, security=tls)
            else:
                cluster = stack.enter_context(_local_cluster(local_workers))
                client = Client(cluster, set_as_default=False)
                client.run(lower_priority)
        except (OSError, ValueError, RuntimeError, TypeError) as error:
            place = scheduler or "this machine"
            raise RunFailedError(f"No Dask scheduler answers at {place}: {error}.") from error
        stack.callback(_close, client)
        workers = DaskWorkers(client)
        stack.callback(workers.closing.set)
        yield workers


def _local_cluster(workers: int) -> LocalCluster:
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        memory_limit=0,
        security=True,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    )


def _close(client: Client) -> None:
    with suppress(Exception):  # its scheduler may have gone
        client.close(timeout=2)


class DaskWorkers(Workers):
    def __init__(self, client: Client) -> None:
        self._dispatcher = Dispatcher(client)
        super().__init__(self._dispatcher, 1)
        self.closing = threading.Event()
        self._client, self._scheduler = client, client.scheduler_info()["id"]
        self._is_lost = False
        self._verdicts: dict[str, bool] = {}
        self._admitted: list[str] = []
        self._refused: list[str] = []
        self._last_had_workers = time.monotonic()
        self._look()
        threading.Thread(target=self._watch, name="workers", daemon=True).start()

    @property
    def window(self) -> int:
        return self.count + -(-self.count // 2)  # so that the next chunk is always waiting

    def everywhere(self, function: Callable[..., object], *arguments: object) -> None:
        self._ask(self._admitted, _SECONDS_TO_TIDY, function, *arguments)

    def _ask(self, addresses: list[str], seconds: float, *call: Any) -> dict[str, Any]:
        """Each worker's answer or error; or nothing, if one that is cut off would keep us
        waiting."""
        answers: dict[str, Any] = {}

        def ask() -> None:
            with suppress(Exception):  # the client's own status tells of a scheduler that has gone
                answers.update(self._client.run(*call, workers=addresses, on_error="return"))

        thread = threading.Thread(target=ask, daemon=True)
        thread.start()
        thread.join(seconds)
        return dict(answers)

    def check_connected(self) -> None:
        if self._is_lost or self._client.status != "running":
            raise WorkersLostError(SCHEDULER_LOST)

    def check_available(self, waiting_since: float) -> None:
        self.check_connected()
        if self._admitted:
            return
        waited = time.monotonic() - max(waiting_since, self._last_had_workers)
        if self._refused and waited > _SECONDS_TO_AWAIT_BETTER_WORKERS:
            raise RunFailedError(
                "Every worker was refused, as it has another version of crcdash: "
                f"{', '.join(self._refused)}."
            )
        if waited > SECONDS_TO_AWAIT_WORKERS:
            raise RunFailedError("The Dask scheduler has no workers. Start some, and run it again.")

    def _watch(self) -> None:
        while not (self._is_lost or self.closing.wait(_SECONDS_BETWEEN_LOOKS)):
            with suppress(Exception):  # the client's own status tells of a scheduler that has gone
                self._look()

    def _look(self) -> None:
        info = self._client.scheduler_info(n_workers=-1)
        self._is_lost = info["id"] != self._scheduler
        present = info["workers"]
        for address, worker in present.items():
            if address not in self._verdicts:
                self._judge(address, str(worker["name"]))
        self._verdicts = {a: is_same for a, is_same in self._verdicts.items() if a in present}
        self._admitted = [a for a, is_same in self._verdicts.items() if is_same]
        self._refused = [str(present[a]["name"]) for a in self._verdicts if a not in self._admitted]
        threads = {address: present[address]["nthreads"] for address in self._admitted}
        self.count = max(sum(threads.values()), 1)
        self._dispatcher.use(threads)
        if self._admitted:
            self._last_had_workers = time.monotonic()

    def _judge(self, address: str, name: str) -> None:
        answer = self._ask([address], _SECONDS_TO_ANSWER, product_version).get(address)
        if answer is None or isinstance(answer, OSError):
            return  # it could not be reached, and is asked again
        self._verdicts[address] = answer == product_version()
        if self._verdicts[address]:
            log.info("Worker %s joined", name)
        else:
            log.warning("Worker %s is refused: it has another version of crcdash", name)
