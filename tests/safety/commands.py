"""The real command in a process of its own, forked from a warm one so that it costs little."""

import multiprocessing
import os
import resource
import tempfile
from typing import NamedTuple

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["tests.safety.warm"])
_PATIENCE = 600


class Done(NamedTuple):
    status: int
    out: str
    error: str

    def refused(self, cause):
        last = self.error.splitlines()[-1] if self.error else ""
        clear = last.startswith("Error: ") and "Traceback" not in self.error
        return self.status == 2 and clear and cause in last


def _child(arguments, folder, streams, prepare):
    from tests.safety.warm import app

    os.chdir(folder)
    for number, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY), number)
    for step in prepare:
        step()
    app(arguments, prog_name="retold")


class Command:
    """Each of `prepare` is called in the new process, just before the command."""

    def __init__(self, folder, *arguments, prepare=()):
        self._streams = [tempfile.NamedTemporaryFile() for _ in range(2)]  # noqa: SIM115
        names = [stream.name for stream in self._streams]
        given = ([*map(str, arguments)], folder, names, prepare)
        self._process = CONTEXT.Process(target=_child, args=given)
        self._process.start()

    def is_running(self):
        self._process.join(0.02)
        return self._process.is_alive()

    def wait(self):
        self._process.join(_PATIENCE)
        self._process.kill()
        with self._streams[0] as out, self._streams[1] as error:
            return Done(self._process.exitcode, out.read().decode(), error.read().decode())


def run(folder, *arguments, prepare=()):
    return Command(folder, *arguments, prepare=prepare).wait()


def cap(kind, most):
    resource.setrlimit(kind, (most, most))
