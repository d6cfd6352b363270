"""Results as Python objects. Their figures and their words are all the library's."""

from __future__ import annotations

import csv
import html
import io
import json
import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

from . import _command, _core

_Key = TypeVar("_Key")
_Part = TypeVar("_Part")


def framed(page: str, lines: int) -> str:
    """A whole page inside a notebook, whose own styles it must not touch."""
    height = min(160 + 26 * lines, 900)
    return (f'<iframe sandbox srcdoc="{html.escape(page)}" '
            f'style="width:100%;height:{height}px;border:0;resize:vertical"></iframe>')


class _Report:
    def __init__(self, results: _core.Results) -> None:
        self._results = results

    @cached_property
    def _saved(self) -> dict[str, Any]:
        return self.to_dict()

    def to_dict(self) -> dict[str, Any]:
        """Everything, with the keys of the saved JSON."""
        saved: dict[str, Any] = json.loads(self._results.render("json"))
        return saved

    def rows(self) -> list[dict[str, Any]]:
        """One dictionary for each row of figures, as for pandas.DataFrame(result.rows())."""
        rows: list[dict[str, Any]] = []
        table = csv.DictReader(io.StringIO(self._results.render("csv")))
        for cells, words in zip(table, self._words_by_row()):
            numbers = {name: json.loads(cell) if cell else None for name, cell in cells.items()
                       if name not in words and name != "parameters"}
            rows.append({**words, **numbers})
        return rows

    def _words_by_row(self) -> Iterator[dict[str, Any]]:
        for result in self._saved["results"]:
            for one in result["measurements"]:
                yield {"benchmark": result["benchmark"], "variant": one["name"],
                       "cache": one["cache"], "problem": one["mismatch"] or None}

    def save(self, path: _command.FilePath) -> None:
        """Saves it as .json, which `kerntime diff` reads, or as .html, .md, .csv or .txt."""
        self._results.save(_command.format_of(path), os.fspath(path))

    def __repr__(self) -> str:
        return self._results.details().rstrip()

    def _repr_html_(self) -> str:
        return framed(self._results.render("html"), repr(self).count("\n") + 8)

    def __reduce__(self) -> tuple[Any, ...]:
        state = {name: value for name, value in vars(self).items() if name != "_results"}
        return _unpickled, (type(self), self._results.render("json"), state)


def _unpickled(kind: type[_Report], saved: str, state: dict[str, Any]) -> _Report:
    report = object.__new__(kind)
    vars(report).update(state, _results=_core.Results.from_json(saved))
    return report


class Measurement(_Report):
    """One function's figures. Times are in nanoseconds, and None where they are not known."""

    def __init__(self, results: _core.Results, result: dict[str, Any], index: int) -> None:
        super().__init__(results)
        one = result["measurements"][index]
        against: dict[str, Any] = next(
            (s for s in result["speedups"] if s["name"] == one["name"]), {})
        factor = against.get("kernel_only") or {}

        def figure(of: str, key: str = "median_ns") -> float | None:
            return float(one[of][key]) if one[of] else None

        self.name: str = one["name"]
        self.ok: bool = not one["mismatch"]
        """Whether it passed its checks. If not, `problem` says why, and it has no times."""
        self.problem: str | None = one["mismatch"] or None
        self.on_gpu: bool = one["method"] != "wall-clock"
        self.method: str = one["method"]
        """Only "gated-events" leaves the host's part out of a GPU function's time."""
        self.time_ns = figure("time")
        """The median: of kernel time for a GPU function, and of wall time for host code."""
        self.low_ns, self.high_ns = figure("time", "low_ns"), figure("time", "high_ns")
        self.samples_ns: list[float] = one["time"]["samples_ns"] if one["time"] else []
        self.launch_ns = figure("launch_cost")
        """The host's time in the function, which is not part of kernel time."""
        self.latency_ns = figure("latency")
        """From calling the function until the GPU is idle."""
        self.sustained_ns = figure("sustained")
        self.first_call_ns: float | None = one["first_call_ns"] if one["time"] else None
        """With any compiling."""
        self.kernels: list[dict[str, Any]] = one["work"]
        """Each has a name, its calls and its time_ns, from a separate traced pass."""
        self.limit: dict[str, Any] | None = one["limit"]
        """Its longest kernel's occupancy and, with counters=True, its bound and share_of_peak."""
        self.roofline: dict[str, Any] | None = one["roofline"]
        """Where the declared bytes and FLOPs put it."""
        self.notes: list[str] = one["notes"] + result["notes"]
        is_baseline = any(s["baseline"] == one["name"] for s in result["speedups"])
        self.speedup: float | None = 1.0 if is_baseline else factor.get("value")
        """How many times as fast as the baseline it is."""
        self.is_faster: bool = bool(factor) and factor["measurable"] and factor["value"] > 1
        self.is_slower: bool = bool(factor) and factor["measurable"] and factor["value"] < 1
        self.checked: bool = against.get("outputs_checked", False)
        """Whether its results were checked against the baseline's, in a way that proves much."""


class _Parts(_Report, Mapping[_Key, _Part]):
    """A report that is also a mapping to its parts, and is true if they all passed."""

    ok: bool
    _parts: dict[_Key, _Part]

    def __getitem__(self, key: _Key) -> _Part:
        return self._parts[key]

    def __iter__(self) -> Iterator[_Key]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)

    def __bool__(self) -> bool:
        return self.ok


class Comparison(_Parts[str, Measurement]):
    """A Measurement for each variant, by name."""

    def __init__(self, results: _core.Results) -> None:
        super().__init__(results)
        result = self._saved["results"][0]
        every = [Measurement(results, result, i) for i in range(len(result["measurements"]))]
        self._parts = {one.name: one for one in every}
        self.ok: bool = all(one.ok for one in every)
        """Whether every variant passed its checks."""
        self.winners: list[str] = result["winners"] or [one.name for one in every if one.ok]
        """The fastest variant, and then any that are not measurably slower."""


class Sweep(_Parts[Any, Comparison]):
    """A Comparison for each size. In a notebook, or saved as .html, it has a plot."""

    def __init__(self, axis: str, by_size: dict[Any, Comparison]) -> None:
        first, *others = by_size.values()
        super().__init__(_core.Results.from_json(first._results.render("json")))
        for more in others:
            self._results.append(more._results)
        self._axis, self._parts = axis, by_size
        self.ok: bool = all(one.ok for one in by_size.values())
        self.break_even: dict[str, float | None] = {
            found["name"]: None if found["outcome"] == "never" else found["size"]
            for found in self._saved["break_evens"]}
        """For each rival, the size from which it beats the baseline, or None."""

    def _words_by_row(self) -> Iterator[dict[str, Any]]:
        for size, compared in self._parts.items():
            for words in compared._words_by_row():
                yield {self._axis: size, **words}

    def __repr__(self) -> str:
        return self._results.overview().rstrip()

    def _repr_html_(self) -> str:
        return framed(self._results.render("html"), 30)


class Scopes(_Report):
    """Host and GPU time for each named scope."""

    def rows(self) -> list[dict[str, Any]]:
        return super().rows() if self._saved["scopes"] else []

    def _words_by_row(self) -> Iterator[dict[str, Any]]:
        path: list[str] = []
        for one in self._saved["scopes"]:
            path[one["depth"]:] = [one["name"]]
            yield {"scope": "/".join(path)}
