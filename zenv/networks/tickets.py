"""Sharing a sequence of small tasks among threads, without returning to Python.

Waking a sleeping thread can take longer than a minibatch's task, above all in a virtual machine.
So threads stay inside one kernel. Each draws the next task's number, waits until all the tasks that
it depends on are done, and does it. No thread ever waits for one that has drawn nothing, so any
number of them may take part, and a single one does all the tasks in order.
"""

import ctypes
import sys
from collections.abc import Sequence

import llvmlite.binding
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.typing import Signature

from zenv.engine._numba.intrinsics import lowered
from zenv.engine._numba.jit import inlined

_DRAWN, _DONE = 0, 16  # the indices of the two counters, which are in different cache lines


def new_counters(first_task: int) -> np.ndarray:
    """The counters that threads share, with all tasks before `first_task` drawn and done."""
    return np.full(2 * _DONE, first_task, np.int64)


@inlined
def draw(counters: np.ndarray) -> int:
    """Take the number of the next task, which no other thread gets."""
    return _fetch_add(counters, _DRAWN, 1)


@inlined
def wait_until_done(counters: np.ndarray, tasks: int) -> None:
    """Spin until at least so many tasks are done."""
    while _fetch_add(counters, _DONE, 0) < tasks:
        _yield_core()


@inlined
def mark_done(counters: np.ndarray) -> None:
    _fetch_add(counters, _DONE, 1)


def _fetch_add(counters: np.ndarray, index: int, amount: int) -> int:
    """Add to a counter, and return its old value. It is atomic only in compiled code."""
    counters[index] += amount
    return int(counters[index] - amount)


def _yield_core() -> None:
    """Let another thread run on this core, if one is waiting for it."""


@lowered(_fetch_add, returns=types.int64)
def _emit_fetch_add(
    context: BaseContext, builder: ir.IRBuilder, sig: Signature, args: Sequence[ir.Value]
) -> ir.Value:
    counters, index, amount = args
    data = context.make_array(sig.args[0])(context, builder, counters).data
    return builder.atomic_rmw("add", builder.gep(data, [index]), amount, "seq_cst")


@lowered(_yield_core, returns=types.none)
def _emit_yield(context: BaseContext, builder: ir.IRBuilder, *_: object) -> ir.Value:
    kind = ir.FunctionType(cgutils.int32_t, [])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, "zenv_yield"), [])
    return context.get_dummy_value()


if sys.platform == "win32":
    _system_yield = ctypes.windll.kernel32.SwitchToThread
else:
    _system_yield = ctypes.CDLL(None).sched_yield
llvmlite.binding.add_symbol("zenv_yield", ctypes.cast(_system_yield, ctypes.c_void_p).value)
