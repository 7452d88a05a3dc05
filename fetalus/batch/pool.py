"""Worker processes that survive a file which crashes its decoder."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor

import cv2

from fetalus.batch.work import Done, Work, do, failed

_CRASHED = "The file crashed its decoder, or used up the memory. It may be damaged: export it again."


class Pool:
    """Runs work on the user's executor, or on its own processes, which start only when there is work."""

    def __init__(self, workers: int, executor: Executor | None = None) -> None:
        self._workers, self._executor, self._is_own = workers, executor, executor is None

    def submit(self, work: Work) -> "Future[Done]":
        self._executor = self._executor or _processes(self._workers)
        try:
            return self._executor.submit(do, work)
        except BrokenExecutor:
            self.close()
            self._executor, self._is_own = _processes(self._workers), True
            return self._executor.submit(do, work)

    def answer(self, work: Work, future: "Future[Done]") -> Done:
        try:
            return future.result()
        except BrokenExecutor:
            # A crash takes down all work under way, so each is tried again alone.
            return self._alone(work)
        except Exception as error:  # one file must not end the run
            return failed(work, f"Measuring failed ({type(error).__name__}: {' '.join(str(error).split())[:200]}).")

    def close(self) -> None:
        if self._is_own and self._executor:
            self._executor.shutdown(wait=False, cancel_futures=True)

    def _alone(self, work: Work) -> Done:
        with _processes(1) as single:
            future = single.submit(do, work)
            return (
                failed(work, _CRASHED) if isinstance(future.exception(), BrokenExecutor) else self.answer(work, future)
            )


class InThisProcess(Executor):
    def submit(self, function, /, *arguments, **keywords):  # type: ignore[no-untyped-def]
        future: Future[Done] = Future()
        try:
            future.set_result(function(*arguments, **keywords))
        except Exception as error:
            future.set_exception(error)
        return future


def _processes(workers: int) -> ProcessPoolExecutor:
    # Forking would copy the locks of OpenCV's and ONNX Runtime's threads.
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), initializer=_start_worker)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(1)
    # Decoders print their complaints, which belong neither in the JSON nor beside the one clear line.
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
