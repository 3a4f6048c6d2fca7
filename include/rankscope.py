"""Regions and counters for rankscope, the MPI profiler.

`rankscope run` makes this module importable. To run without rankscope, keep a copy of this file beside the script:
its calls then do nothing. MIT licence.

    with rankscope.region("halo"):
        ...

    @rankscope.region
    def solve():
        ...
"""

import ctypes
import functools
import operator

__all__ = ["add", "begin", "end", "region", "region_max", "region_sum", "reset"]

_BEGIN, _END, _ADD, _RESET, _SUM, _MAX = range(6)


def _find_probe():
    try:
        # PyDLL keeps the interpreter's lock, which costs less than giving it up for so short a call.
        probe = ctypes.PyDLL(None).rankscope_probe_v1
    except (AttributeError, OSError, TypeError):
        return None
    probe.argtypes = ctypes.c_int, ctypes.c_char_p, ctypes.c_size_t, ctypes.c_int64
    probe.restype = None
    return probe


_probe = _find_probe()


def _tell(operation, name, amount=0):
    if _probe is not None:
        if not isinstance(name, bytes):
            name = b"" if name is None else str(name).encode("utf-8", "surrogatepass")
        _probe(operation, name, len(name), amount)


def begin(name):
    """Opens a region inside the calling thread's innermost one."""
    _tell(_BEGIN, name)


def end(name):
    """Closes the region of that name."""
    _tell(_END, name)


# Amounts are checked with or without the probe, so that profiling never makes a working script fail.


def add(name, amount=1):
    """Adds an integer, which may be negative, to a counter's total and level."""
    _tell(_ADD, name, operator.index(amount))


def reset(name):
    """Returns a counter's level to 0."""
    _tell(_RESET, name)


def region_sum(name, amount):
    """Adds an integer to a value of the innermost open region."""
    _tell(_SUM, name, operator.index(amount))


def region_max(name, amount):
    """Gives an integer to a value of the innermost open region, which keeps the largest."""
    _tell(_MAX, name, operator.index(amount))


class _Region:
    __slots__ = ("name",)

    def __init__(self, name):
        self.name = name

    def __enter__(self):
        _tell(_BEGIN, self.name)

    def __exit__(self, *exception):
        _tell(_END, self.name)

    def __call__(self, function):
        if _probe is None:
            return function
        name = self.name or getattr(function, "__qualname__", None)

        @functools.wraps(function)
        def in_region(*arguments, **keywords):
            _tell(_BEGIN, name)
            try:
                return function(*arguments, **keywords)
            finally:
                _tell(_END, name)

        return in_region


def region(name=None):
    """A context manager or a decorator. As a decorator without a name, it takes the function's."""
    return _Region(None)(name) if callable(name) else _Region(name)
