"""The machine as one Serac process sees it: its clock can be stepped, and its disk can fail.

libfaketime would serve for the clock alone, but it does not fail files.
"""

import contextlib
import ctypes
import functools
import mmap
import os
import subprocess
import tempfile
from pathlib import Path


class _Controls(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int64) for name in ("skew_seconds", "calls", "first_failing", "last_failing", "cause")]


@functools.cache
def _scratch():
    """Holds host.so."""
    directory = tempfile.TemporaryDirectory(prefix="serac-host-")
    source = Path(__file__).with_suffix(".c")
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", f"{directory.name}/host.so", source], check=True)
    return directory


class Host:
    """Start the server with its `environment`."""

    def __init__(self):
        descriptor, path = tempfile.mkstemp(dir=_scratch().name)
        os.ftruncate(descriptor, ctypes.sizeof(_Controls))
        self._controls = _Controls.from_buffer(mmap.mmap(descriptor, 0))
        os.close(descriptor)
        self.environment = {
            "LD_PRELOAD": f"{_scratch().name}/host.so",
            "HOST_CONTROLS": path,
            "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0",
        }

    def skew_clock(self, seconds):
        self._controls.skew_seconds = seconds

    @contextlib.contextmanager
    def failing_files(self, cause, first, last):
        """Fails those calls on files and directories, counted from 1, with this errno. Yields a count of all calls."""
        controls = self._controls
        controls.calls, controls.first_failing, controls.last_failing = 0, first, last
        controls.cause = cause
        try:
            yield lambda: controls.calls
        finally:
            controls.cause = 0
