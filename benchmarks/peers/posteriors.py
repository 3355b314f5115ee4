"""How near a peer's posteriors of the Markov model are to the exact one."""

import json

import pandas as pd

from benchmarks.peers.environments import running
from tests import markov


def distances(peer: str, **settings: object) -> dict[int, float]:
    """By the simulations spent, for each answer that the peer gave along the way."""
    with running(peer, **settings) as process:
        printed = process.communicate()[0].splitlines()
    lines = [line for line in printed if line.startswith("[")]  # the peers print messages too
    if process.returncode:
        raise RuntimeError(f"{peer} failed")
    return {
        simulations: markov.EXACT.distance(pd.DataFrame(draws, columns=list(markov.BOUNDS)))
        for simulations, draws in map(json.loads, lines)
    }
