"""Records one stretch of this process. A kerntime process beside it collects the records."""

from __future__ import annotations

import ctypes
import functools
import os
import shutil
import subprocess
import sys
import tempfile
import warnings
import weakref
from pathlib import Path
from typing import Any

from . import _command, _core, _frameworks
from ._results import framed

_PR_SET_PTRACER = 0x59616D61


@functools.cache
def _recorder() -> ctypes.CDLL:
    library = ctypes.CDLL(str(_command.install_prefix() / "lib" / "libkerntime_recorder.so"))
    library.kerntime_begin_stretch.argtypes = (ctypes.c_char_p, ctypes.c_bool)
    library.kerntime_begin_stretch.restype = ctypes.c_bool
    library.kerntime_end_stretch.argtypes = (ctypes.c_bool,)
    library.kerntime_end_stretch.restype = ctypes.c_bool
    return library


def _allow_sampling_by(pid: int) -> None:
    """Many systems let a process look only at its children, unless it is named so."""
    ctypes.CDLL(None).prctl(_PR_SET_PTRACER, *map(ctypes.c_ulong, (pid, 0, 0, 0)))


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # and not in a child that was forked
        shutil.rmtree(folder, ignore_errors=True)


class Recording:
    """What kerntime.record() gives. Its report can be had once its block has ended."""

    def __init__(self, path: _command.FilePath | None = None, *, light: bool = False) -> None:
        self._options = ["--light"] if light else []
        if path is None:
            folder = tempfile.mkdtemp(prefix="kerntime-")
            weakref.finalize(self, _remove, folder, os.getpid())
            path = Path(folder, "run.kerntime")
        self.path = Path(path).absolute()
        """The recording's file. Unless you named it, it lasts as long as this object."""
        self._collector: subprocess.Popen[bytes] | None = None
        self._owner = 0
        self._why_no_report = "The block has not ended yet. Ask for the report after it."

    def __enter__(self) -> Recording:
        if _frameworks.is_recording:
            raise RuntimeError("kerntime.record() is running already. End that one first.")
        busy = _frameworks.why_cupti_is_busy()
        if "KERNTIME_SPOOL" in os.environ:
            busy = "the kerntime command is recording this whole program"
        if busy:
            self._why_no_report = f"Nothing was recorded, because {busy}."
            warnings.warn(self._why_no_report, RuntimeWarning, stacklevel=2)
            return self
        recorder, self._owner = _recorder(), os.getpid()
        cuda_is_running = _core.finish_gpu_work()
        self._collector = collector = subprocess.Popen(
            [_command.PROGRAM, "run", "--of-parent", "--no-watch-output", *self._options,
             "-o", self.path, "--", os.path.basename(sys.argv[0] if sys.argv else "") or "python"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            start_new_session=True)
        _allow_sampling_by(collector.pid)
        spool = collector.stdout.readline().rstrip(b"\n") if collector.stdout else b""
        with _frameworks.cupti_of_the_wheels():
            _frameworks.is_recording = bool(spool) and recorder.kerntime_begin_stretch(
                spool, cuda_is_running)
        if not _frameworks.is_recording:
            raise RuntimeError(self._finish() or "The recorder could not start. Check that TMPDIR "
                               "has room, or run the program under the kerntime command.")
        return self

    def __exit__(self, *_: object) -> None:
        if self._collector is None or os.getpid() != self._owner:  # as in a forked child
            return
        stayed = _core.keep_cupti_if(False)
        try:
            stays = _core.keep_cupti_if(_recorder().kerntime_end_stretch(stayed))
        finally:
            _frameworks.is_recording = False
            self._why_no_report = self._finish()
        if stays and not stayed:
            warnings.warn(
                "CUPTI stays attached, since detaching it could crash a graph that may be in "
                "use. Launches and traced graphs are slower for the rest of this process. To avoid "
                "that, stop other threads' graphs and wait for the GPU before the block ends.",
                RuntimeWarning, stacklevel=2)

    def _finish(self) -> str:
        """Gives what went wrong, if anything did."""
        collector, self._collector = self._collector, None
        if collector is None:
            return ""
        errors = collector.communicate(b".")[1].decode(errors="replace")
        _allow_sampling_by(0)
        return _command.error_in(errors, collector.returncode) if collector.returncode else ""

    def _file(self) -> Path:
        if self._why_no_report:
            raise RuntimeError(self._why_no_report)
        return self.path

    def report(self, format: str = "text") -> str:
        """The report as text, markdown, html, json, csv or perfetto."""
        return _command.run("report", f"--format={format}", self._file())[1]

    def to_dict(self) -> dict[str, Any]:
        """The JSON report."""
        return _command.load(self._file())

    def save(self, path: _command.FilePath) -> None:
        """Saves the recording as .kerntime, or its report as .html, .json, .md, .csv or .txt."""
        if Path(path).suffix == ".kerntime":
            shutil.copyfile(self._file(), path)
        else:
            _command.run("report", f"--format={_command.format_of(path)}", "-o",
                         os.path.abspath(path), self._file())

    def __repr__(self) -> str:
        return self._why_no_report or self.report().rstrip()

    def _repr_html_(self) -> str | None:
        return None if self._why_no_report else framed(self.report("html"), 30)


def record(path: _command.FilePath | None = None, *, light: bool = False) -> Recording:
    """Records the block of a with statement, for a report on its steps, lines and kernels.

        with kerntime.record() as run:
            train()
        print(run.report())

    It first waits for the GPU's earlier work. `path` keeps the recording in that file. `light`
    traces only short windows, as `kerntime run --light` does.
    """
    return Recording(path, light=light)
