"""Browse a study."""

import webbrowser
from threading import Thread

from retold.api.catalog import catalog_of
from retold.api.study import Study, StudyOrPath, path_of
from retold.runtime.arguments import checked
from retold.web.app import LiveStudy
from retold.web.server import Explorer


@checked
def explore(study: StudyOrPath, *, port: int | None = None, browser: bool = True) -> Explorer:
    """Serve a study's pages to this machine, in the background, and open them in a browser.

    The result has the `url`. In a script, call its `wait()` to go on serving until Ctrl-C.
    The port is 8765 if that is free, and 0 picks any free one.
    """
    whole = Study.open(path_of(study)).path  # It stays right if the working folder changes.
    explorer = Explorer(LiveStudy(lambda: catalog_of(Study.open(whole))), port)
    if browser:
        # Opening a browser that runs in the terminal does not return until it is closed.
        Thread(target=webbrowser.open, args=(explorer.url,), daemon=True).start()
    return explorer
