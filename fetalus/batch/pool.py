"""Worker processes that survive a file which crashes its decoder."""

import logging
import queue
import threading
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor

from fetalus.batch.request import Request, Response, do, failed, failed_with
from fetalus.batch.worker import Crashed, DidNotStart, Worker

log = logging.getLogger(__name__)
_CRASHED = "The file crashed its decoder, or used up the memory. It may be damaged: export it again."
_TRIES = 2  # the first worker may have been ended from outside, or worn out by earlier files


class Pool:
    """Runs work on the user's executor, or on its own processes, which start only when there is work."""

    def __init__(self, workers: int, executor: Executor | None = None) -> None:
        self._executor = executor
        self._threads = ThreadPoolExecutor(max(1, workers))  # each waits for one process
        self._idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
        self._started: list[Worker] = []
        self._one_at_a_time = threading.Lock()
        self._cannot_start = self._is_closed = False

    def submit(self, request: Request) -> "Future[Response]":
        if self._executor:
            try:
                return self._executor.submit(do, request)
            except BrokenExecutor:
                self._executor = None
        return self._threads.submit(self._in_worker, request)

    def answer(self, request: Request, future: "Future[Response]") -> Response:
        try:
            return future.result()
        except BrokenExecutor:
            # A crash takes down all of that executor's work, so each is tried again alone.
            return self.answer(request, self._threads.submit(self._in_worker, request))
        except Exception as error:  # one file must not end the run
            return failed_with(request, error)

    def close(self) -> None:
        self._is_closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        while self._started:
            self._started.pop().close()

    def _in_worker(self, request: Request) -> Response:
        for attempt in range(_TRIES):
            try:
                worker = self._new_worker() if attempt else self._any_worker()
                response = worker.run(do, request)
            except DidNotStart as error:
                # A file that has just ended a worker must not end the caller.
                return (
                    failed(request, f"A worker stopped, and no other started ({error}).")
                    if attempt
                    else self._here(request, error)
                )
            except Crashed:
                continue
            self._idle.put(worker)
            return response
        return failed(request, _CRASHED)

    def _any_worker(self) -> Worker:
        try:
            return self._idle.get_nowait()
        except queue.Empty:
            return self._new_worker()

    def _new_worker(self) -> Worker:
        if self._cannot_start or self._is_closed:
            raise DidNotStart("none can be started")
        worker = Worker()
        self._started.append(worker)
        if self._is_closed:  # while it was starting
            worker.close()
        return worker

    def _here(self, request: Request, cause: DidNotStart) -> Response:
        with self._one_at_a_time:
            if self._is_closed:
                raise cause
            if not self._cannot_start:
                self._cannot_start = True
                log.warning("A worker did not start (%s), so files are measured in this process.", cause)
            return do(request)


class InThisProcess(Executor):
    def submit(self, function, /, *arguments, **keywords):  # type: ignore[no-untyped-def]
        future: Future[Response] = Future()
        try:
            future.set_result(function(*arguments, **keywords))
        except Exception as error:
            future.set_exception(error)
        return future
