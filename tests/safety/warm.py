"""What the fork server loads once, so that each command starts at once. It runs no Polars."""

import gc
import sys
from importlib import import_module

from numba.core.dispatcher import Dispatcher

import retold
from retold.cli.app import build_app


def _load_cached_kernels():
    modules = [module for name, module in sys.modules.items() if name.startswith("retold.")]
    values = [value for module in modules for value in vars(module).values()]
    for kernel in {value for value in values if isinstance(value, Dispatcher)}:
        if index := getattr(kernel._cache, "_cache_file", None):
            for signature, *_ in index._load_index():
                kernel.compile(signature)


for _name in retold.__all__:
    getattr(retold, _name)
for _name in ("chardet", "filelock", "retold.cli.findings", "retold.cli.output"):
    import_module(_name)
_load_cached_kernels()
app = build_app()
gc.freeze()
