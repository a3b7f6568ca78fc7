"""Kills, full disks and rival writers: what was stored opens whole, and a rerun finishes."""

import os
import random
import resource
import signal
import sys
import threading
from functools import partial
from itertools import count

import pytest

import retold
from tests.safety.commands import Command, cap, run
from tests.safety.jobs import Add, Trace, TraceAnew, TraceIntoEmptyFolder, Trends, Watch
from tests.study.posts import SAYING

KILLS = {Trace: 10, TraceAnew: 10, TraceIntoEmptyFolder: 5, Add: 25, Watch: 25, Trends: 25}
_FILE_EVENTS = {"open", "os.mkdir", "os.remove", "os.rename", "os.rmdir"}


def on_each_file_event(act):
    """Imports are left out, so that the moments fall within the work."""
    numbers = count()

    def hear(event, details):
        if event in _FILE_EVENTS and ".py" not in str(details[0]):
            act(next(numbers))

    sys.addaudithook(hear)


def count_file_events():
    on_each_file_event(lambda number: os.write(2, b"\0"))


def die(event, delay):
    """Chance alone would seldom hit the steps of a commit, which take microseconds."""
    kill = partial(os.kill, os.getpid(), signal.SIGKILL)

    def act(number):
        if number == event:
            threading.Timer(delay, kill).start() if delay else kill()

    on_each_file_event(act)


@pytest.fixture(scope="module", params=KILLS, ids=lambda kind: kind.__name__)
def job(request, tmp_path_factory):
    return request.param(tmp_path_factory.mktemp("job"))


def attempt(job, step):
    job.reset()
    done = run(job.folder, *job.arguments, prepare=[*job.prepare, step])
    job.check(done)
    assert not job.litter()
    return done


def test_a_kill_loses_nothing(job):
    whole = attempt(job, count_file_events)
    assert whole.status == 0
    chance, kills = random.Random(0), 0
    for _ in range(10 * KILLS[type(job)]):
        moment = chance.randrange(whole.error.count("\0")), chance.choice([0, chance.random() / 50])
        kills += attempt(job, partial(die, *moment)).status == -signal.SIGKILL
        if kills == KILLS[type(job)]:
            return
    pytest.fail(f"Only {kills} runs were killed before they ended.")


@pytest.mark.parametrize("room", [1500, 3500])
def test_a_full_disk_loses_nothing(job, room):
    done = attempt(job, partial(cap, resource.RLIMIT_FSIZE, room))
    assert done.refused("File too large"), done.error


def test_two_processes_that_add_at_once_both_land(tmp_path):
    retold.trace([SAYING], tmp_path / "study")
    for name in "abc":
        (tmp_path / f"{name}.txt").write_text(f"{name} {SAYING}")
    commands = [Command(tmp_path, "add", "study", f"{name}.txt") for name in "abc"]
    assert [command.wait().status for command in commands] == [0, 0, 0]
    assert retold.Study.open(tmp_path / "study").memes["documents"].to_list() == [4]


def test_a_trace_that_another_overtakes_leaves_the_others_study(tmp_path):
    def overtaken():
        retold.trace(["the other run"], tmp_path / "study")
        yield SAYING

    with pytest.raises(retold.InputError, match="Another run wrote"):
        retold.trace(overtaken(), tmp_path / "study")
    assert retold.Study.open(tmp_path / "study").documents["text"].to_list() == ["the other run"]
    assert [path.name for path in tmp_path.iterdir()] == ["study"]
