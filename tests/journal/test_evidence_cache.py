import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from planproof.journal import evidence_cache
from planproof.journal.evidence_cache import EvidenceCache
from planproof.model.errors import CancelledError


def get(folder, key, gather, keep=lambda value: True):
    return EvidenceCache(folder).get(key, int, gather, keep)


def test_what_is_kept_is_found_by_another_process(tmp_path):
    assert [get(tmp_path, "a", lambda n=n: n) for n in (1, 2)] == [1, 1]
    assert [get(tmp_path, "b", lambda n=n: n, keep=lambda value: False) for n in (1, 2)] == [1, 2]


def test_a_torn_entry_is_gathered_again(tmp_path):
    get(tmp_path, "a", lambda: 1)
    next(tmp_path.iterdir()).write_text('{"torn')
    assert [get(tmp_path, "a", lambda n=n: n) for n in (2, 3)] == [2, 2]


@pytest.mark.parametrize(("cancelled", "expected"), [(False, 1), (True, 2)])
def test_a_waiter_shares_the_result_or_takes_over(tmp_path, cancelled, expected):
    began, go_on = threading.Event(), threading.Event()

    def slowly():
        began.set()
        go_on.wait()
        if cancelled:
            raise CancelledError
        return 1

    with ThreadPoolExecutor() as threads:
        threads.submit(get, tmp_path, "a", slowly)
        began.wait()
        waiter = threads.submit(get, tmp_path, "a", lambda: 2)
        assert get(tmp_path, "other", lambda: 3) == 3
        go_on.set()
        assert waiter.result() == expected


def test_it_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(evidence_cache, "MOST_ENTRIES", 3)
    cache = evidence_cache.EvidenceCache(tmp_path)
    for n in range(2 * evidence_cache.PRUNED_EVERY + 1):
        cache.get(n, int, lambda: 0, lambda _: True)
    assert len(list(tmp_path.iterdir())) == 3
