"""The Python worker: runs the user's functions until its requests end. protocol.ts describes the messages."""

from __future__ import annotations

import contextvars
import json
import os
import sys
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from typing import Any, TextIO

import promptgate_capture
from promptgate_loader import load_for_each_call, load_function
from promptgate_threads import blames_thread, idle_loops, needs_main_thread
from promptgate_values import join_stream, to_json

REQUEST_FD, REPLY_FD = 3, 4
TICK_SECONDS = 0.025
MAX_RESULT_BYTES = 16 * 2**20
KEPT_CHARACTERS = 8000
HERE = os.path.dirname(os.path.abspath(__file__))
PID = os.getpid()

replies = open(REPLY_FD, "wb")
reply_lock = threading.RLock()
current_call: contextvars.ContextVar[int | None] = contextvars.ContextVar("call", default=None)
functions: dict[int, Callable] = {}
main_thread_only: set[int] = set()
in_background: set[int] = set()
loop: Any = None
main_loop: Any = None


def write(line: str) -> None:
    with reply_lock:
        replies.write(line.encode() + b"\n")
        replies.flush()


def send(kind: str, call: int | None = None, **fields: str) -> None:
    write(json.dumps({"type": kind, "id": call, **fields}))


class CallStderr:
    """Sends what a call prints along with its id, so that an error shows its own output and no other call's."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        call = current_call.get()
        if call is None or os.getpid() != PID or not isinstance(text, str):
            return self.stream.write(text)
        send("stderr", call, text=text[-KEPT_CHARACTERS:])
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def describe(error: BaseException) -> str:
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith((HERE, "<frozen"))]
    *where, what = traceback.format_exception_only(type(error), error)
    lines = "".join([what, *where, *traceback.format_list(own[:-9:-1])]).split("\n")
    # A report sets this on one line, where the carets under a statement would point at nothing.
    return "\n".join(line for line in lines if line.strip(" ~^"))[:KEPT_CHARACTERS]


def send_result(call: int, value: object) -> None:
    try:
        line = json.dumps({"type": "result", "id": call, "value": to_json(value)}, allow_nan=False)
    except Exception as error:
        return send("unusable", call, text=f"a value that is not text or JSON: {error}")
    if len(line) > MAX_RESULT_BYTES:
        return send("unusable", call, text=f"more than the limit of {MAX_RESULT_BYTES >> 20} MiB.")
    write(line)


def run(call: int, slot: int, args: list, threaded: bool) -> bool:
    """Returns whether the call goes on in the event loop."""
    current_call.set(call)
    try:
        value = functions[slot](*args)
        if isinstance(value, (Awaitable, AsyncIterator)):
            if threaded or slot not in main_thread_only:
                in_background.add(call)
                schedule(finish(call, slot, value))
                return True
            value = run_on_main_thread(settled(value))
        send_result(call, join_stream(value) if isinstance(value, Iterator) else value)
    except BaseException as error:
        send_failure(call, slot, error, threaded)
    in_background.discard(call)
    return False


async def settled(value: object) -> object:
    value = await value if isinstance(value, Awaitable) else value
    if isinstance(value, AsyncIterator):
        return join_stream([piece async for piece in value])
    return join_stream(value) if isinstance(value, Iterator) else value


async def finish(call: int, slot: int, value: object) -> None:
    try:
        send_result(call, await settled(value))
    except BaseException as error:
        send_failure(call, slot, error, True)
    in_background.discard(call)


def send_failure(call: int, slot: int, error: BaseException, threaded: bool) -> None:
    if threaded and blames_thread(error):
        main_thread_only.add(slot)
        send("again", call)
    else:
        send("threw", call, text=describe(error))


def run_on_main_thread(coroutine: Awaitable) -> object:
    """On the application's own loop if it made one, because its clients are bound to that."""
    global main_loop
    import asyncio

    main_loop = main_loop or next(iter(idle_loops()), None) or asyncio.new_event_loop()
    return main_loop.run_until_complete(coroutine)


loop_lock = threading.Lock()


def schedule(coroutine: Coroutine) -> None:
    """All async calls share one loop, because clients that are made once bind themselves to the first."""
    global loop
    import asyncio

    with loop_lock:
        if loop is None:
            from concurrent.futures import ThreadPoolExecutor

            loop = asyncio.new_event_loop()
            # The usual pool is sized by the cores, and waiting for it would count against a call's timeout.
            loop.set_default_executor(ThreadPoolExecutor(256))
            start_thread(loop.run_forever)
    asyncio.run_coroutine_threadsafe(coroutine, loop)


def start_thread(function: Callable, *args: object) -> None:
    threading.Thread(target=function, args=args, daemon=True).start()


def tick() -> None:
    while True:
        time.sleep(TICK_SECONDS)
        if in_background and loop:
            loop.call_soon_threadsafe(send, "tick")
        elif in_background:
            send("tick")


def serve(request: dict) -> None:
    call, slot, args = request["id"], request["slot"], request["args"]
    current_call.set(call)
    setting = request.get("setting", {})
    # A key that the code has loaded for itself since then stays.
    if setting and "PROMPTGATE_CAPTURE" not in os.environ:
        os.environ.update(setting["variables"])
    if "code" in request:
        # Not by context, which a thread that the code starts now would keep for every case.
        promptgate_capture.calling.set(None)
        promptgate_capture.running = setting.get("loading", "")
        try:
            functions[slot] = (load_for_each_call if request.get("fresh") else load_function)(request["code"])
        except BaseException as error:
            return send("unloadable", call, text=describe(error))
        finally:
            promptgate_capture.running = None
        if request["code"]["kind"] != "inline" and needs_main_thread(functions[slot]):
            main_thread_only.add(slot)
        send("loaded", call)
    promptgate_capture.calling.set(setting.get("calling", ""))
    # Calls that began before the function was moved may still hold its event loop.
    while slot in main_thread_only and in_background:
        time.sleep(TICK_SECONDS)
    if request.get("threads") and slot not in main_thread_only:
        in_background.add(call)
        send("waiting", call)
        start_thread(contextvars.copy_context().run, run, call, slot, args, True)
    elif run(call, slot, args, False):
        send("waiting", call)


def main() -> None:
    for descriptor in (REQUEST_FD, REPLY_FD):
        os.set_inheritable(descriptor, False)
    sys.stderr = CallStderr(sys.stderr)
    start_thread(tick)
    for line in open(REQUEST_FD, "rb"):
        serve(json.loads(line))
    os._exit(0)


if __name__ == "__main__":
    main()
