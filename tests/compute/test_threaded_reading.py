import gc
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from crcdash.compute.cache import read_arrays


def test_a_thread_may_read_arrays_at_any_moment_of_another_reading(tmp_path):
    np.savez(path := tmp_path / "a.npz", a=np.arange(3))
    reader, others = threading.current_thread(), []

    def let_another_thread_read(*_):
        if threading.current_thread() is reader:
            others.append(threads.submit(read_arrays, path))
            wait(others[-1:], timeout=0.003)

    # Collections then fall everywhere, and so inside the parsing of a header too.
    thresholds = gc.get_threshold()
    with ThreadPoolExecutor(1) as threads:
        gc.callbacks.append(let_another_thread_read)
        gc.set_threshold(1, 10**6)
        try:
            own = read_arrays(path)
        finally:
            gc.set_threshold(*thresholds)
            gc.callbacks.remove(let_another_thread_read)
    assert others
    for arrays in [own, *(other.result() for other in others)]:
        assert arrays["a"].tolist() == [0, 1, 2]
