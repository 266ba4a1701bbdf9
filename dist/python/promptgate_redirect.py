"""On the base side, loads the base's version of every module that would come from the head's work tree.

head-paths.ts has the same rules, names and phrase.
"""

from __future__ import annotations

import functools
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

# Importing typing would slow every start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HEAD = os.environ.get("PROMPTGATE_HEAD_FOLDER", "")
BASE = os.environ.get("PROMPTGATE_BASE_FOLDER", "")
HERE = os.path.dirname(os.path.realpath(__file__))


def would_run_head(path: str | None) -> ModuleNotFoundError:
    return ModuleNotFoundError(
        f"Loading {path} would run the head's code on the base side, "
        "and the base's own version cannot be loaded in its place."
    )


def is_within(folder: str, path: str) -> bool:
    return path == folder or path.startswith(folder + os.sep)


def to_base(path: object) -> str | None:
    """Where the base has this path of the head's. None for installed packages, and for all outside the head."""
    return real_to_base(os.path.abspath(path)) if HEAD and isinstance(path, str) else None


@functools.lru_cache(maxsize=None)
def real_to_base(path: str) -> str | None:
    path = os.path.realpath(path)
    if not is_within(HEAD, path) or is_within(BASE, path) or is_within(HERE, path):
        return None
    folder = HEAD
    for name in path[len(HEAD) + 1 :].split(os.sep):
        folder = os.path.join(folder, name)
        is_environment = any(os.path.exists(os.path.join(folder, mark)) for mark in ("pyvenv.cfg", "conda-meta"))
        if name in ("node_modules", "site-packages") or (name and is_environment):
            return None
    return BASE + path[len(HEAD) :]


def to_head(path: str) -> str:
    return HEAD + path[len(BASE) :] if isinstance(path, str) and is_within(BASE, path) else path


def base_folders(folders: list[str]) -> list[str]:
    """A folder that the base lacks stays: it may hold links to the head's files, which are then redirected."""
    moved = [to_base(folder) for folder in folders]
    return [new if new and os.path.exists(new) else old for old, new in zip(folders, moved)]


@functools.lru_cache(maxsize=None)
def installed_copies(folder: str) -> dict[str, str]:
    """The base's project for each top-level name that `pip install ./project` copied here from the head."""
    copies: dict[str, str] = {}
    for entry in os.listdir(folder) if os.path.basename(folder) in ("site-packages", "dist-packages") else []:
        origin, record = (os.path.join(folder, entry, name) for name in ("direct_url.json", "RECORD"))
        if not (entry.endswith(".dist-info") and os.path.isfile(origin) and os.path.isfile(record)):
            continue
        # Importing a parser here would come back to this function.
        with open(origin, encoding="utf-8") as file:
            text = file.read()
        if '"file://' not in text or '"dir_info"' not in text or '"editable":true' in text.replace(" ", ""):
            continue
        project = to_base(unquote(text.split('"file://')[1].split('"')[0]))
        if project:
            with open(record, encoding="utf-8") as file:
                copies.update({line.split(",")[0].split("/")[0].split(".")[0]: project for line in file})
    return copies


def unquote(url_path: str) -> str:
    first, *escaped = url_path.split("%")
    path = b"".join([first.encode(), *(bytes.fromhex(part[:2]) + part[2:].encode() for part in escaped)]).decode()
    return path[1:] if os.name == "nt" else path


class BaseFinder:
    """Asks the other finders, and moves their answer. So it covers .pth files, import hooks and PYTHONPATH alike."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        for finder in sys.meta_path:
            if finder is cls or not hasattr(finder, "find_spec"):
                continue
            searched = base_folders(list(sys.path if path is None else path)) if finder is PathFinder else path
            spec = finder.find_spec(name, searched, target)
            if spec is not None:
                return move(spec) if path is not None else replace_copy(move(spec))
        # What only the head has, such as generated code, says that the checkout is incomplete and not that the base
        # is broken. And returning None would let the other finders look again, in the head's folders too.
        on_head = PathFinder.find_spec(name, [to_head(folder) for folder in (sys.path if path is None else path)])
        if on_head is not None and on_head.origin and to_base(on_head.origin):
            raise would_run_head(on_head.origin)
        return None


def move(spec: ModuleSpec) -> ModuleSpec:
    moved = to_base(spec.origin) if spec.has_location else None
    if moved is None:
        return spec
    if not os.path.isfile(moved):
        raise would_run_head(spec.origin)
    from importlib.util import spec_from_file_location

    found = spec_from_file_location(spec.name, moved)
    if found is None:
        raise would_run_head(spec.origin)
    return found


def replace_copy(spec: ModuleSpec) -> ModuleSpec:
    places = list(spec.submodule_search_locations or ([spec.origin] if spec.has_location and spec.origin else []))
    folder = os.path.dirname(places[0]) if places else ""
    project = installed_copies(folder).get(spec.name) if os.path.isdir(folder) else None
    if project is None:
        return spec
    for layout in ("src", "", "lib", "python"):
        found = PathFinder.find_spec(spec.name, [os.path.join(project, layout)])
        if found is not None and found.has_location == spec.has_location:
            if not found.has_location:
                # A namespace package: other distributions may have their parts in it.
                found.submodule_search_locations = [*(found.submodule_search_locations or []), *places]
            return found
    raise would_run_head(places[0])


def refuse_head_code(event: str, args: tuple) -> None:
    """Catches what bypasses the finders: runpy, spec_from_file_location, a script given by its path."""
    if event == "exec":
        path = getattr(args[0], "co_filename", "")
        if os.path.isabs(path) and to_base(path):
            raise would_run_head(path)


def install() -> None:
    """Runs again after the .pth files, because an editable install may have put its finder first."""
    if not HEAD or not BASE:
        return
    if BaseFinder in sys.meta_path:
        sys.meta_path.remove(BaseFinder)
    else:
        restart_with_base_script()
        sys.addaudithook(refuse_head_code)
    sys.meta_path.insert(0, BaseFinder)


def restart_with_base_script() -> None:
    script = getattr(sys, "argv", [""])[0]
    moved = to_base(script) if os.path.isfile(script) else None
    if moved and os.path.isfile(moved) and hasattr(sys, "orig_argv") and os.name == "posix":
        os.execv(sys.executable, [sys.executable, *(moved if word == script else word for word in sys.orig_argv[1:])])
