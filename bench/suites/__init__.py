"""Each module here is a suite, which it declares as SUITE."""

import importlib
import pkgutil

from ..model import Suite


def find_all() -> list[Suite]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return [importlib.import_module(f"{__name__}.{name}").SUITE for name in names]
