import pytest

from crcdash import InputError, Study
from crcdash.calibration.estimates import estimate_seconds
from crcdash.calibration.plan import plan_study
from crcdash.service import store as store_module
from crcdash.service.queue import is_long_run


def test_a_quick_run_does_not_wait_for_paper_studies(store):
    def add(name, preset):
        plan = plan_study(Study(preset=preset))
        return store.add(plan.study, None, name, is_long_run(estimate_seconds(plan, store.cache)))

    first, second, quick = add("ada", "paper"), add("ben", "paper"), add("cy", "quick")
    assert [store.claim(owner) for owner in "abc"] == [first, quick, None]
    assert store.places() == {second: 1}


def test_people_take_turns_whoever_queued_first(store):
    runs = {
        f"{name}{n}": store.add(Study(), None, name, True)
        for name, count in (("ada", 3), ("ben", 2))
        for n in range(count)
    }
    assert store.places()[runs["ben0"]] == 2
    order = []
    while run_id := store.claim("server"):
        order += [name for name, id in runs.items() if id == run_id]
        store.end(run_id, "server", "done")
    assert order == ["ada0", "ben0", "ada1", "ben1", "ada2"]


def test_one_person_cannot_fill_the_queue(store, monkeypatch):
    monkeypatch.setattr(store_module, "MAX_QUEUED_PER_PERSON", 1)
    store.add(Study(), None, "ada")
    with pytest.raises(InputError, match="waiting"):
        store.add(Study(), None, "ada")
    assert store.add(Study(), None, "ben")
