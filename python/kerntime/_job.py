"""One call of the library: its settings, and what it asks of Python as it goes."""

from __future__ import annotations

import dataclasses
import inspect
from typing import Any, Callable, Optional

from . import _arrays, _core, _frameworks

Function = Callable[..., Any]


@dataclasses.dataclass(frozen=True)
class Settings:
    inputs: Optional[Callable[[], Any]] = None
    reset: Optional[Function] = None
    reference: Optional[Function] = None
    tolerance: Any = None
    check: bool = False
    strict: bool = False
    keep_losers: bool = False
    cache: str = "cold"
    precision: float = 0.01
    time_limit: float = 0.5
    sustained: float = 0.0
    bytes: float = 0
    items: float = 0
    flops: float = 0
    math: Optional[str] = None
    counters: bool = False
    stream: Any = None
    device: Optional[int] = None
    time_only: bool = False

    def __post_init__(self) -> None:
        if self.cache not in ("cold", "warm"):
            raise ValueError(f"cache={self.cache!r} is neither 'cold' nor 'warm'.")
        if not 0 < self.precision < 1:
            raise ValueError(f"precision={self.precision} is no share. For 1%, give 0.01.")
        if not (self.time_limit > 0 and self.sustained >= 0):
            raise ValueError("time_limit= and sustained= are in seconds, and must be above zero.")
        for name in ("inputs", "reset", "reference"):
            if getattr(self, name) is not None and not callable(getattr(self, name)):
                raise TypeError(f"{name}= must be a function, such as lambda: (x, y).")


class Job:
    def __init__(self, variants: dict[str, Function], settings: Settings) -> None:
        for name, function in variants.items():
            if not callable(function):
                raise TypeError(f"'{name}' is a {type(function).__name__}, and not a function. "
                                "Give the function itself, or write lambda: before the call.")
        self.settings = settings
        self.has_reference = settings.reference is not None
        self.names = ["the reference"] * self.has_reference + list(variants)
        self.functions = [settings.reference] * self.has_reference + list(variants.values())
        self.checks = settings.check and len(self.names) > 1
        self.has_inputs = settings.inputs is not None
        self.has_reset = settings.reset is not None
        given = settings.tolerance
        self.tolerance = (given, 0.0) if isinstance(given, (int, float)) else given
        if given is not None and not (len(self.tolerance) == 2 and min(self.tolerance) >= 0):
            raise ValueError("tolerance= is a share such as 1e-3, or (relative, absolute).")
        self._watched: list[_arrays.Arguments] = []  # the first arguments, and the latest
        self.arguments = self.new_arguments()
        self._precision = _frameworks.precision_settings() if self.checks else {}
        self._baseline_bytes: list[int] = []
        self._spoilers: list[Callable[[], object]] = []

    def run(self) -> _core.Results:
        with _frameworks.cupti_of_the_wheels():
            return _core.measure(self, _frameworks.why_cupti_is_busy())

    def new_arguments(self) -> tuple[Any, ...]:
        made = self.settings.inputs() if self.settings.inputs else ()
        arguments = tuple(made) if isinstance(made, tuple) else (made,)
        if self.checks:
            self._watched[1:] = [_arrays.Arguments(arguments)]
        return arguments

    def _watch_on(self, arguments: tuple[Any, ...]) -> _arrays.Arguments:
        return next(one for one in reversed(self._watched) if one.values is arguments)

    def stream(self) -> int:
        named = self.settings.stream
        return _frameworks.current_stream() if named is None else _frameworks.handle_of(named)

    def reset(self, arguments: tuple[Any, ...]) -> None:
        if self.settings.reset:
            self.settings.reset(*arguments)

    def needs_settling(self, index: int, result: Any) -> bool:
        """Is given each function's first result."""
        if not self.checks and (inspect.isgenerator(result) or inspect.isawaitable(result)):
            raise TypeError(f"'{self.names[index]}' returns before its work is done. Run its "
                            "result to the end, as with list() or asyncio.run().")
        return _frameworks.holds_jax_arrays(result)

    @staticmethod
    def settle(result: Any) -> None:
        _frameworks.settle(result)

    def inputs_in(self, arguments: tuple[Any, ...]) -> list[_arrays.Array]:
        return self._watch_on(arguments).blocks

    def kept_their_memory(self, arguments: tuple[Any, ...]) -> bool:
        return self._watch_on(arguments).kept_their_memory()

    def outputs_in(self, index: int, result: Any,
                   arguments: tuple[Any, ...]) -> list[_arrays.Array] | str:
        """A string is the reason to refuse the variant."""
        watched = self._watch_on(arguments)
        if not watched.kept_their_memory():
            raise ValueError(f"'{self.names[index]}' frees or replaces an argument's memory, so "
                             "the others cannot be given it. Let it work on a copy.")
        if not self.has_reset and watched.mend_the_rest():
            return ("it changes a list or a view that it was given, so its later calls would have "
                    "other work. Give a reset= function, or let it work on a copy.")
        try:
            outputs = _arrays.outputs_in(result, watched.blocks, is_trusted=index == 0)
        except _arrays.Uncheckable as what:
            if index > 0:
                return f"it returns {what}, which may not have been computed yet."
            raise TypeError(f"'{self.names[0]}' returns {what}, which cannot be checked. Return "
                            "arrays, numbers or nests of them, or give check=False.") from None
        self._spoilers = outputs.spoilers
        baseline = int(self.has_reference)
        now = _frameworks.precision_settings()
        if index > baseline and any(now[name] != was for name, was in self._precision.items()):
            _frameworks.restore_precision(self._precision)
            return "it changes a framework's precision for the whole process, and leaves it so."
        self._precision = now
        if index == baseline:
            self._baseline_bytes = outputs.real_bytes
        elif index > baseline and self.tolerance is None and any(
                own < usual for own, usual in zip(outputs.real_bytes, self._baseline_bytes)):
            return (f"it returns a narrower type than {self.names[baseline]} does. If that is "
                    "meant, give tolerance=.")
        return outputs.arrays

    def spoil(self) -> None:
        """An allocator hands out the block that was freed last, with the last answer in it."""
        blocks = [take_block() for take_block in self._spoilers]
        blocks.clear()
