"""Does the prior of this Bayesian network still matter, and where?"""

import importlib

from bnrobust.support.verbs import PUBLIC_NAMES

__all__ = sorted(PUBLIC_NAMES)


def __getattr__(name: str) -> object:
    # Each name in __init__.pyi loads on first use, so that no verb waits for another's libraries.
    if name in PUBLIC_NAMES:
        return getattr(importlib.import_module(PUBLIC_NAMES[name]), name)
    raise AttributeError(f"module 'bnrobust' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
