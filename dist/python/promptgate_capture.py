"""Sends model calls to capture.ts, as node-capture.ts does. Each client is hooked when the application imports it."""

from __future__ import annotations

import contextvars
import os
import sys

# Importing typing would slow every start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any, Callable

calling: contextvars.ContextVar[str | None] = contextvars.ContextVar("promptgate_case", default=None)
running: str | None = None
# Those of calls that were left alone as the application's own, and so are no model calls that pass by.
own_paths: set[str] = set()


def path_of(address: str) -> str:
    from urllib.parse import urlsplit

    return urlsplit(address).path


def own_case() -> str | None:
    """The case of this task, or of whatever started this thread."""
    case = calling.get()
    if case is None and "threading" in sys.modules:
        return getattr(sys.modules["threading"].current_thread(), "_promptgate_case", None)
    return case


def rerouted(method: object, url: object, body: object) -> str | None:
    """Where this call goes instead. None for one that is left alone."""
    import re

    capture, pattern = os.environ.get("PROMPTGATE_CAPTURE"), os.environ.get("PROMPTGATE_CAPTURE_PATTERN")
    case = next((one for one in (own_case(), running, os.environ.get("PROMPTGATE_CASE")) if one is not None), None)
    address = str(url)
    if not capture or not pattern or case == "" or not re.match(r"https?://[^/@]+/", address):
        return None
    call = f"{str(method).upper()} {address.split('?')[0]}"
    if not re.search(pattern, call):
        return None
    sent = body.encode(errors="replace") if isinstance(body, str) else body
    if isinstance(sent, bytes) and b'"model"' not in sent and not re.search(pattern, call + " own"):
        own_paths.add(path_of(address))
        return None
    # A base-URL variable has led it there already, but could not say which case is calling.
    meant = address[len(capture) :].split("/", 2)[2] if address.startswith(capture) else address.replace("://", "/", 1)
    return f"{capture}/{'-' if case is None else case.encode().hex()}/{meant}"


def around(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replaces a method by the decorated function, which gets the original first."""

    def replace(wrapper: Callable[..., Any]) -> None:
        import functools

        original = getattr(owner, name)

        @functools.wraps(original)
        def method(*args: Any, **kwargs: Any) -> Any:
            return wrapper(original, *args, **kwargs)

        setattr(owner, name, method)

    return replace


def hook_httpx(httpx: Any) -> None:
    def send(original: Any, self: Any, request: Any) -> Any:
        pool = getattr(self, "_pool", None)
        body = getattr(request, "_content", None)
        to = None if getattr(pool, "_uds", None) else rerouted(request.method, request.url, body)
        if to is None:
            return original(self, request)
        if "Proxy" in type(pool).__name__:
            # Loopback needs no certificates, which are slow to load.
            kind = httpx.HTTPTransport if isinstance(self, httpx.HTTPTransport) else httpx.AsyncHTTPTransport
            self = kind(verify=False, limits=httpx.Limits(max_keepalive_connections=0))
        parts = {"headers": request.headers, "stream": request.stream, "extensions": request.extensions}
        return original(self, httpx.Request(request.method, to, **parts))

    around(httpx.HTTPTransport, "handle_request")(send)
    around(httpx.AsyncHTTPTransport, "handle_async_request")(send)


def hook_requests(adapters: Any) -> None:
    @around(adapters.HTTPAdapter, "send")
    def send(original: Any, self: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        to = rerouted(request.method, request.url, request.body)
        if to is None:
            return original(self, request, *args, **kwargs)
        moved = request.copy()
        moved.url = to
        kwargs.pop("proxies", None)
        response = original(self, moved, *args, **kwargs)
        # Redirects and error messages go by these.
        response.url, response.request = request.url, request
        return response


def hook_urllib(urllib: Any) -> None:
    @around(urllib.AbstractHTTPHandler, "do_open")
    def do_open(original: Any, self: Any, connection: Any, request: Any, **kwargs: Any) -> Any:
        to = rerouted(request.get_method(), request.full_url, request.data)
        if to is None:
            return original(self, connection, request, **kwargs)
        moved = urllib.Request(to, request.data, dict(request.header_items()), method=request.get_method())
        moved.timeout = request.timeout
        return original(self, urllib.http.client.HTTPConnection, moved)


def hook_aiohttp(client: Any) -> None:
    @around(client.ClientSession, "_request")
    def request(original: Any, self: Any, method: str, str_or_url: Any, **kwargs: Any) -> Any:
        url = self._build_url(str_or_url) if hasattr(self, "_build_url") else str_or_url
        fields = kwargs.get("json")
        to = rerouted(method, url, b"" if isinstance(fields, dict) and "model" not in fields else kwargs.get("data"))
        if to is not None:
            kwargs.pop("proxy", None)
        return original(self, method, to or str_or_url, **kwargs)


def hook_threads(threading: Any) -> None:
    @around(threading.Thread, "start")
    def start(original: Any, self: Any) -> Any:
        self._promptgate_case = own_case()
        return original(self)


def hook_executors(module: Any) -> None:
    @around(module.ThreadPoolExecutor, "submit")
    def submit(original: Any, self: Any, work: Any, /, *args: Any, **kwargs: Any) -> Any:
        case = own_case()

        def in_case() -> Any:
            sys.modules["threading"].current_thread()._promptgate_case = case
            return work(*args, **kwargs)

        return original(self, in_case)


HOOKS = {
    "httpx": hook_httpx,
    "httpx2": hook_httpx,
    "requests.adapters": hook_requests,
    "urllib.request": hook_urllib,
    "aiohttp.client": hook_aiohttp,
    "threading": hook_threads,
    "concurrent.futures.thread": hook_executors,
}


def hook(name: str, module: object) -> None:
    try:
        HOOKS[name](module)
    except AttributeError:
        # A version that is built otherwise, or the application's own module of that name. Its calls count as unseen.
        pass


class HookingFinder:
    """Asks the other finders, and has the module hooked once it has run."""

    searching: set[str] = set()

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in HOOKS or name in cls.searching:
            return None
        cls.searching.add(name)
        try:
            specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, specs), None)
        finally:
            cls.searching.discard(name)
        if spec is not None and hasattr(spec.loader, "exec_module") and not isinstance(spec.loader, type):

            @around(spec.loader, "exec_module")
            def exec_module(original: Any, module: Any) -> None:
                original(module)
                if module.__name__ == name:
                    hook(name, module)

        return spec


def install() -> None:
    if not (os.environ.get("PROMPTGATE_CAPTURE") or os.environ.get("PROMPTGATE_TRACE")):
        return
    for name in HOOKS.keys() & sys.modules.keys():
        hook(name, sys.modules[name])
    sys.meta_path.insert(0, HookingFinder)
