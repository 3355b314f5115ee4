"""A scheduler, and workers, that speak only mutual TLS."""

import asyncio
import logging
import secrets
import signal
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from distributed import Nanny, Scheduler
from distributed.comm import get_address_host
from distributed.utils import get_ip

from crcdash.compute.cluster.certificates import security
from crcdash.compute.cluster.settings import apply_settings, lower_priority
from crcdash.errors import RunFailedError

_NO_DASHBOARD = "127.0.0.1:0"
_SECONDS_TO_AWAIT_SCHEDULER = 60  # a judgement: long enough for one to restart


def _node_options() -> dict[str, Any]:
    tls = security(required=True)
    return {"protocol": "tls", "security": tls, "dashboard_address": _NO_DASHBOARD}


def run_scheduler(host: str, port: int, announce: Callable[[str], None]) -> None:
    options: dict[str, Any] = _node_options() | {"dashboard": False}
    asyncio.run(_serve(lambda: [Scheduler(host=host, port=port, **options)], announce))


def run_workers(
    scheduler: str, count: int, name: str | None, announce: Callable[[str], None]
) -> None:
    """A process each, started again if it dies. They end when the scheduler goes."""
    shared, name = _node_options(), name or socket.gethostname()
    lower_priority()

    def workers() -> list[Any]:
        # Only on the interface that leads to the scheduler.
        options = shared | {
            "host": get_ip(get_address_host(scheduler)),
            "nthreads": 1,
            "memory_limit": 0,
            "silence_logs": logging.WARNING,
            "death_timeout": _SECONDS_TO_AWAIT_SCHEDULER,
        }
        names = [f"{name}-{secrets.token_hex(2)}" for _ in range(count)]
        return [Nanny(scheduler, name=each, **options) for each in names]

    asyncio.run(_serve(workers, announce))


async def _serve(make_nodes: Callable[[], Sequence[Any]], announce: Callable[[str], None]) -> None:
    apply_settings()
    logging.getLogger("distributed").setLevel(logging.WARNING)
    stopped = asyncio.Event()
    with suppress(NotImplementedError):
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    try:
        nodes = make_nodes()
        await asyncio.gather(*nodes)
    except (OSError, RuntimeError, ValueError) as error:
        raise RunFailedError(f"Could not start: {error.__cause__ or error}") from error
    for node in nodes:
        announce(node.address)
    waits = [asyncio.create_task(each) for each in (stopped.wait(), *(n.finished() for n in nodes))]
    await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
    await asyncio.gather(*(node.close() for node in nodes))
