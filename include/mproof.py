"""Marks phases of a Python program for mproof.

    with mproof.phase("solve"):      # or @mproof.phase("solve") on a function
        ...

Phases nest. Without the preloaded libmproof.so the calls do nothing.
"""
import contextlib
import ctypes

__all__ = ["phase", "phase_begin", "phase_end"]


def _marker(symbol):
    # PyDLL keeps the interpreter's lock, so a marker never makes its thread queue for it.
    function = getattr(ctypes.PyDLL(None), symbol, None)
    if function is None:
        return lambda name: None
    function.restype = None
    return lambda name: function(str(name).encode(errors="backslashreplace"))


phase_begin = _marker("mproof_phase_begin")
phase_end = _marker("mproof_phase_end")


class phase(contextlib.ContextDecorator):
    """A phase that lasts for a `with` block, or for each call of a decorated function."""

    def __init__(self, name):
        self.name = name

    def __enter__(self):
        phase_begin(self.name)
        return self

    def __exit__(self, *exception):
        phase_end(self.name)
