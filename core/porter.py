"""NLTK's Porter stemmer, which `rouge-score` and LoCoMo use, without the rest of NLTK."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec

PACKAGES = ("nltk", "nltk.stem")
_importing = threading.Lock()


@cache
def porter() -> Callable[[str], str]:
    """Those packages import SciPy, pandas and scikit-learn, which takes seconds. So the stemmer's
    module is imported under empty ones, which are then forgotten."""
    with _importing:
        is_new = "nltk" not in sys.modules
        for name in PACKAGES if is_new else ():
            if spec := find_spec(name):
                sys.modules[name] = module_from_spec(spec)
        try:
            return import_module("nltk.stem.porter").PorterStemmer().stem
        finally:
            for name in list(sys.modules) if is_new else ():
                if name.partition(".")[0] == "nltk":
                    del sys.modules[name]
