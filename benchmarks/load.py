"""A class of thirty beside a paper study; a thousand runs; memory over two hundred."""

import json
import random
import re
import shutil
import time
from base64 import b64encode
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
from playwright.sync_api import Page, Request, sync_playwright

import crcdash
from benchmarks.harness import Row, empty_home, timed
from crcdash import Study
from crcdash.service.store import RunStore
from tests.studies import small_study
from tests.team.instance import family, wait_until
from tests.web.server import Server

_USERS, _SECONDS = 30, 100
_THINKING = (4, 12)
_STEPS_PER_DRAG, _SECONDS_PER_STEP, _SECONDS_PER_POLL = 5, 0.12, 1.5
_WHOLE = "whole change of view"
_LOGIN = {"username": "class", "password": "a long password"}

Script = dict[str, list[str]]
"""The bodies of the callbacks that a real browser made, by action."""


def rows() -> Iterator[Row]:
    with empty_home():
        store, run = (
            RunStore(),
            crcdash.calibrate(criterion="both", sensitivity=True, progress=False),
        )
        store.accounts.add(_LOGIN["username"], "guest", _LOGIN["password"])
        with Server(store.home, arguments=["--login"]) as server:
            script = _record(server.url, run.id)
            yield from _class(server.url, script, store)
            yield _thousand_runs(server.url, script, store)
    yield _memory()


def _record(url: str, run_id: str) -> Script:
    script: Script = {}

    def record(page: Page, name: str, action: Callable[[], object]) -> None:
        def note(call: Request) -> None:
            if body := call.post_data:
                is_poll = json.loads(body)["changedPropIds"] == ["poll.n_intervals"]
                script.update(
                    {"poll": [body]} if is_poll else {name: [*script.get(name, []), body]}
                )

        page.on("request", note)
        action()
        page.wait_for_timeout(3_500 if "Sensitivity" in name or name == "runs" else 1_500)
        page.remove_listener("request", note)

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(http_credentials=_LOGIN)  # type: ignore[arg-type]
        page.goto(f"{url}/?run={run_id}&ranges=progression_2:0.171,0.55")
        page.wait_for_selector("#front canvas")
        tabs = page.locator(".tabs a").all_inner_texts()
        for tab in [*tabs[1:], tabs[0]]:
            record(
                page,
                f"view {tab}",
                page.locator(".tabs").get_by_role("link", name=tab, exact=True).click,
            )
        record(page, "runs", page.get_by_role("link", name="All runs").click)
        page.get_by_role("link", name="Playground").click()
        page.wait_for_selector("#noise .trace", state="attached")
        record(page, "slider", partial(page.get_by_role("slider").first.press, "ArrowRight"))
    return script


def _post(connection: HTTPConnection, body: str) -> float:
    """Seconds, or infinity for an error."""
    proof = b64encode(":".join(_LOGIN.values()).encode()).decode()
    headers = {"Content-Type": "application/json", "Authorization": f"Basic {proof}"}
    start = time.perf_counter()
    connection.request("POST", "/_dash-update-component", body.encode(), headers)
    answer = connection.getresponse()
    answer.read()
    return time.perf_counter() - start if answer.status in (200, 204) else np.inf


def _user(url: str, script: Script, seed: int) -> list[tuple[str, float]]:
    """Half of the time a drag, and half a change of view with a selection of their own."""
    rng, times, end = random.Random(seed), [], time.monotonic() + _SECONDS
    views = [name for name in script if name.startswith("view")]
    with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        while time.monotonic() < end:
            for _ in range(round(rng.uniform(*_THINKING) / _SECONDS_PER_POLL)):
                time.sleep(rng.uniform(0.5, 1.5) * _SECONDS_PER_POLL)
                times.append(("poll", _post(connection, script["poll"][0])))
            if rng.random() < 0.5:
                own = f"{rng.uniform(0.15, 0.3):.4f}"
                calls = [
                    _post(connection, b.replace("0.171", own)) for b in script[rng.choice(views)]
                ]
                times += [*(("view", seconds) for seconds in calls), (_WHOLE, sum(calls))]
                continue
            for _ in range(_STEPS_PER_DRAG):
                for body in script["slider"]:
                    moved = re.sub(
                        r"(playground&\w+=)[-\d.]+", rf"\g<1>{rng.uniform(-1, 1):.2f}", body
                    )
                    times.append(("slider", _post(connection, moved)))
                time.sleep(_SECONDS_PER_STEP)
    return times


def _class(url: str, script: Script, store: RunStore) -> Iterator[Row]:
    """The search asks the most of the server, so the stages before it are cut short."""
    study = Study(preset="paper", criterion="both", settings={"cohort": 2_000, "tuning_trials": 0})
    paper = store.add(study, is_long=True)
    wait_until(lambda: getattr(store.progress(paper), "preview", None))
    with ThreadPoolExecutor(_USERS) as users:
        times = [
            each for own in users.map(partial(_user, url, script), range(_USERS)) for each in own
        ]
    is_running = store.entry(paper).is_active  # type: ignore[union-attr]
    store.cancel(paper)
    every = np.array([seconds for kind, seconds in times if kind != _WHOLE])
    errors, slow = int(np.isinf(every).sum()), np.quantile(every, 0.95, method="higher")
    yield Row(
        f"{_USERS} users beside a paper study",
        f"{len(every):,} requests, {errors} errors, 95% within {slow * 1e3:.0f} ms",
        "none, 500 ms",
        is_running and not errors and slow <= 0.5,
    )
    for kind in (_WHOLE, "slider", "poll"):
        median, high = (
            np.quantile([seconds for k, seconds in times if k == kind], [0.5, 0.95]) * 1e3
        )
        yield Row(f"  Of a {kind}", f"median {median:.0f} ms, 95% within {high:.0f} ms")


def _thousand_runs(url: str, script: Script, store: RunStore) -> Row:
    for _ in range(1_000):
        store.end(store.add(Study(), "benchmark"), "benchmark", "done")
    time.sleep(2)
    with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        seconds, _ = timed(lambda: [_post(connection, body) for body in script["runs"]], repeats=5)
    return Row("Listing a thousand runs", f"{seconds * 1e3:.0f} ms", "200 ms", seconds <= 0.2)


def _memory() -> Row:
    sizes, light = {}, {"generations": 3, "fits": 5, "replications": 1}
    with empty_home(), Server((store := RunStore()).home) as server:
        for number in range(10, 201, 10):
            for seed in range(number - 10, number):
                store.add(small_study(light, seed=seed))
            wait_until(lambda: not any(entry.is_active for entry in store.entries(10)))
            sizes[number] = sum(each.memory_info().rss for each in family(server.process)) / 1e6
        is_done = all(entry.status == "done" for entry in store.entries())
    figures = ", ".join(f"{sizes[number]:.0f} MB after {number}" for number in (20, 100, 200))
    return Row(
        "The server and its workers over 200 runs",
        figures,
        "flat",
        is_done and sizes[200] < 1.03 * sizes[100],
    )
