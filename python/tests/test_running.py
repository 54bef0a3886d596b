"""A long call leaves Python alive: other threads run, Ctrl-C stops it, and a fork survives it."""

import _thread
import multiprocessing
import signal
import threading

import numpy as np
import pytest

import lagscan

NOISE = np.random.default_rng(1).integers(256, size=1 << 25, dtype=np.uint8)


def long_call(progress):
    lagscan.lags(NOISE, 1_000_000, packed=True, method="fs", steps=8, progress=progress)


def test_another_thread_runs_meanwhile_and_its_ctrl_c_stops_the_call():
    # A background job inherits an ignored SIGINT, and Python then installs no handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    started = threading.Event()
    thread = threading.Thread(target=lambda: started.wait(60) and _thread.interrupt_main())
    thread.start()
    reports = []

    def progress(*report):
        reports.append(report)
        started.set()

    with pytest.raises(KeyboardInterrupt):
        long_call(progress)
    thread.join()
    assert not any("number 8" in stage for stage, _, _ in reports)


def test_progress_comes_to_the_calling_thread_and_may_cancel():
    def progress(stage, done, total):
        assert threading.current_thread() is threading.main_thread()
        if done:
            raise LookupError(stage, done <= total)

    with pytest.raises(LookupError, match="looking for .*True"):
        long_call(progress)


def in_parallel():
    # The second input is short enough to be counted on the calling thread, into a large table.
    inputs = [(NOISE[: 1 << 20], 12), (NOISE[:4096], 15)]
    return [lagscan.count(data, k, packed=True) for data, k in inputs]


def fork_and_compare(expected, generations):
    assert in_parallel() == expected
    if generations:
        context = multiprocessing.get_context("fork")
        child = context.Process(target=fork_and_compare, args=(expected, generations - 1))
        child.start()
        child.join(60)
        child.kill()
        assert child.exitcode == 0


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
def test_a_child_and_a_grandchild_count_after_their_parents_have():
    fork_and_compare(in_parallel(), 2)
