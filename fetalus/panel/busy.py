"""Long work, with a progress bar and Cancel."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

import slicer
from slicer.i18n import tr as _

from fetalus import InputError
from fetalus.panel.section import show_text

Answer = TypeVar("Answer")
Progress = Callable[[float], None]


class Busy:
    def __init__(self, ui: Any) -> None:
        self._ui, self._is_cancelled = ui, False
        self.is_running = False
        ui.cancelButton.clicked.connect(self.cancel)

    def cancel(self, *_args: object) -> None:
        self._is_cancelled = True

    def run(self, title: str, work: Callable[[Progress], Answer], has_steps: bool = True) -> Answer:
        """`work` runs in a thread, and must not touch Qt or MRML. Without steps, Cancel only ends the waiting."""
        share_done, future = 0.0, Future[Answer]()

        def progress(share: float) -> None:
            nonlocal share_done
            share_done = share
            if self._is_cancelled:
                raise InputError("")

        def in_thread() -> None:
            try:
                future.set_result(work(progress))
            except BaseException as error:
                future.set_exception(error)

        bar, self._is_cancelled = self._ui.progressBar, False
        bar.maximum, bar.format = 1000 * has_steps, f"{title} %p%"
        self._show(True, "" if has_steps else title)
        try:
            threading.Thread(target=in_thread, daemon=True).start()
            # Python threads stall while Slicer's event loop idles, so wait here and let events through.
            while not wait([future], timeout=0.04).done and (has_steps or not self._is_cancelled):
                bar.value = int(1000 * share_done)
                slicer.app.processEvents()
        finally:
            self._show(False, "")
        if self._is_cancelled:
            raise InputError(_("Cancelled."))
        return future.result()

    def _show(self, is_running: bool, message: str) -> None:
        self.is_running = self._ui.progressRow.visible = is_running
        self._ui.controls.enabled = not is_running
        show_text(self._ui.messageLabel, message)
