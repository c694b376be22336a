"""The threads on which a server's methods run."""

import asyncio
import queue
import threading
import time
from collections.abc import Callable


class Workers:
    """Starts threads as they are needed, up to `limit`.

    They are daemons, unlike those of a ThreadPoolExecutor, so a method that never returns cannot
    keep the process from exiting. Only one thread submits.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._tasks: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        # One for each thread, so that a task on another thread counts against the limit too.
        self._permits: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._local = threading.local()

    def submit(self, task: Callable[[], None], unfinished: int) -> None:
        """`unfinished` counts the tasks that are running or waiting, this one included."""
        if len(self._threads) < min(unfinished, self._limit):
            thread = threading.Thread(target=self._work, name="hurray4j-method", daemon=True)
            thread.start()
            self._threads.append(thread)
            self._permits.put(None)
        self._tasks.put(task)

    def run(self, task: Callable[..., None], *arguments: object) -> None:
        """Runs a task on this thread. One must have been submitted before."""
        self._local.has_run = True
        self._permits.get()
        try:
            task(*arguments)
        finally:
            self._permits.put(None)

    def includes_this_thread(self) -> bool:
        return hasattr(self._local, "has_run")

    def stop(self) -> None:
        for _ in self._threads:
            self._tasks.put(None)

    def join(self, deadline: float) -> None:
        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join(max(0, deadline - time.monotonic()))

    def _work(self) -> None:
        while (task := self._tasks.get()) is not None:
            self.run(task)
            del task


class EventLoopThread:
    """Runs an asyncio loop for `async def` methods."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._run, name="hurray4j-asyncio", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self.loop.call_soon_threadsafe(self.loop.stop)

    def join(self, deadline: float) -> None:
        if self._thread is not threading.current_thread():
            self._thread.join(max(0, deadline - time.monotonic()))

    def _run(self) -> None:
        try:
            self.loop.run_forever()
            while tasks := asyncio.all_tasks(self.loop):
                for task in tasks:
                    task.cancel()
                self.loop.run_until_complete(asyncio.wait(tasks))
            self.loop.run_until_complete(self.loop.shutdown_asyncgens())
        finally:
            self.loop.close()
