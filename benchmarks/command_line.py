"""Whole processes, on every core."""

import json
from collections.abc import Iterator

from benchmarks.harness import Row, empty_home, whole_process


def rows() -> Iterator[Row]:
    with empty_home() as folder:
        (folder / "targets.csv").write_text(
            "name,value\nearly_adenoma,22\nadvanced_adenoma,6\ncrc,1\n"
        )
        (folder / "narrow.toml").write_text("[bounds]\nonset_max = [0.015, 0.03]\n")
        cases = (
            ("empty cache, nothing compiled", "", 60),
            ("another criterion", "--criterion poisson", 10),
            ("new targets", "--targets targets.csv", 10),
            ("narrower bounds", "narrow.toml", 10),
            ("both criteria", "--criterion both", 10),
        )
        for case, arguments, goal in cases:
            seconds, gigabytes = whole_process(
                f"calibrate {arguments} --out out", folder, NUMBA_CACHE_DIR=str(folder / "compiled")
            )
            yield Row(
                f"crcdash calibrate, {case}",
                f"{seconds:.1f} s, {gigabytes:.2f} GB",
                f"{goal} s, 2 GB",
                seconds <= goal and gigabytes < 2,
            )
        for criterion, front in json.loads((folder / "out/summary.json").read_text())[
            "fronts"
        ].items():
            predicted, simulated = (
                front[kind]["share_within_2_percent"] for kind in ("predicted", "simulated")
            )
            yield Row(
                f"Front points within 2% of every target, {criterion}",
                f"{predicted:.1%} as predicted, {simulated:.1%} when simulated",
            )
