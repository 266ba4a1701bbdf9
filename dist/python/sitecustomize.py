"""Every Python process of a target, or on the base side, runs this first, through PYTHONPATH."""

import os
import sys
from importlib.machinery import PathFinder

import promptgate_capture
import promptgate_redirect
import promptgate_trace

promptgate_redirect.install()
promptgate_trace.install()
promptgate_capture.install()

# This file hides the sitecustomize that would run without promptgate.
others = [folder for folder in sys.path if os.path.realpath(folder) != promptgate_redirect.HERE]
hidden = PathFinder.find_spec("sitecustomize", promptgate_redirect.base_folders(others))
if hidden is not None and hidden.loader is not None:
    from importlib.util import module_from_spec

    sys.modules["sitecustomize"] = module_from_spec(hidden)
    hidden.loader.exec_module(sys.modules["sitecustomize"])
