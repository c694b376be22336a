"""The thread on which `async def` methods run, unless the user gives an event loop."""

import asyncio
import logging
import threading
import time

log = logging.getLogger("hurray4j")


class AsyncioThread:
    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self._run, name="hurray4j-asyncio", daemon=True)
        self._is_stopped = False
        self.thread.start()

    def stop(self) -> None:
        self.loop.call_soon_threadsafe(self._stop)

    def join(self, deadline: float) -> None:
        if self.thread is not threading.current_thread():
            self.thread.join(max(0, deadline - time.monotonic()))

    def _stop(self) -> None:
        self._is_stopped = True
        self.loop.stop()

    def _run(self) -> None:
        try:
            while not self._is_stopped:  # A method may stop the loop too.
                try:
                    self.loop.run_forever()
                except (SystemExit, KeyboardInterrupt) as failure:
                    # asyncio lets these two out of any task or callback that a method has started.
                    log.warning("a task raised %r, and the server goes on", failure)
            while tasks := asyncio.all_tasks(self.loop):
                for task in tasks:
                    task.cancel()
                self.loop.run_until_complete(asyncio.wait(tasks))
            self.loop.run_until_complete(self.loop.shutdown_asyncgens())
        finally:
            self.loop.close()
