"""Neither a progress bar nor a callback can bring a job or its process down."""

import io
import sys

import pytest
from sample_graphs import run_python

from sgn_fast import _job


class WriteOnly:
    def write(self, text):
        return len(text)


class BrokenPipe(io.StringIO):
    def write(self, text):
        raise BrokenPipeError


def closed():
    with io.StringIO() as stream:
        return stream


@pytest.mark.parametrize("progress", [None, True])
@pytest.mark.parametrize("make_stream", [WriteOnly, BrokenPipe, closed, lambda: None])
def test_any_stderr_will_do(make_stream, progress, monkeypatch):
    monkeypatch.setattr(_job, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", make_stream())
    with _job.ProgressBar(progress) as bar:
        returned = [bar(stage, 1, 10) for stage in ("reading", "searching", "searching")]
    assert returned == [None] * 3


def test_tqdm_can_be_disabled(monkeypatch):
    monkeypatch.setenv("TQDM_DISABLE", "1")
    code = """
        import io, sys
        sys.stderr = io.StringIO()
        with sgn_fast._job.ProgressBar(True) as bar:
            bar("reading", 1, 10)
            bar("searching", 2, 10)
        print(repr(sys.stderr.getvalue()))
    """
    assert run_python(code) == "''\n"


@pytest.mark.parametrize("threads", [1, 2])
def test_exit_while_a_daemon_thread_sleeps_in_its_callback(threads):
    code = f"""
        import threading, time
        inside = threading.Event()

        def report(stage, done, total):
            inside.set()
            while True:
                time.sleep(0.001)

        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.2)

        slow_exit = SlowExit()
        graph = sgn_fast.Graph(np.random.default_rng(0).integers(20_000, size=(2, 200_000)))
        options = dict(threads={threads}, progress=report)
        threading.Thread(target=sgn_fast.colour, args=(graph, 4), kwargs=options, daemon=True).start()
        print(inside.wait(60))
    """
    assert run_python(code) == "True\n"
