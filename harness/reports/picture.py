"""Lay a history out as a picture. This module places things; templates/picture.svg draws them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from ..history import Note
from .lanes import Chart, Lane, PodLanes, Run, Span
from .messages import counted

WIDTH = 600
LEFT, RIGHT = 128, 584  # of the time axis
_LETTER, _SMALL_LETTER, _ALARM_LETTER = 6.6, 6.0, 7.6  # mean widths, a little on the wide side
_THINNEST = 7  # most init containers run for less than a pixel
_BAND, _LANE, _ROW = 20, 54, 19

# Beyond these a picture no longer shows anything at a glance. It says what it leaves out.
_MOST_PODS, _MOST_LANES, _MOST_BARS, _MOST_FAULTS = 5, 10, 40, 6


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    style: str
    tip: str = ""


class Label(NamedTuple):
    x: float
    y: float
    text: str
    style: str = ""


class Line(NamedTuple):
    x: float
    top: float
    bottom: float
    style: str


@dataclass
class Picture:
    description: str
    height: float = 6
    boxes: list[Box] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    faults: list[tuple[float, float]] = field(default_factory=list)  # the tips of their marks
    arrows: list[tuple[float, float]] = field(default_factory=list)  # after bars that were still running


def clipped(text: str, room: float) -> str:
    """Cut in the middle, as generated names differ at the end."""
    most = int(room / _LETTER)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[len(text) - (most - 1) // 2 :]}"


def _times(lane: Lane) -> str:
    return {0: "never ran", 1: "ran once"}.get(len(lane.runs), f"ran {len(lane.runs)} times")


def _ending(run: Run) -> str:
    if run.running:
        return "still running"
    ending = "end not seen" if run.exit_code is None else f"exit {run.exit_code}"
    return f"OOMKilled, {ending}" if run.oom_killed else ending


class _Layout:
    """Works down the picture, row by row."""

    def __init__(self, chart: Chart, before: float, after: float) -> None:
        """The axis runs from `before` seconds before the chart's zero to `after` seconds after it."""
        self._zero, self._start, self._seconds = chart.zero, chart.zero - before, max(before + after, 1)
        self._lanes: dict[tuple[str, str], float] = {}
        told = [f"{lane.name} {_times(lane)}" for pod in chart.pods for lane in pod.lanes]
        told += [f"fault at {fault.time - chart.zero:.0f} s: {fault.text}" for fault in chart.faults]
        self.picture = Picture(clipped(f"Timeline: {'; '.join(told)}.", 500 * _LETTER))

    def _x(self, time: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * min(1, (time - self._start) / self._seconds), 1)

    def _row(self, height: float) -> float:
        self.picture.height += height
        return self.picture.height - height

    def note(self, text: str, style: str = "quiet") -> None:
        self.picture.labels.append(Label(8, self._row(_ROW) + 13, clipped(text, WIDTH - 16), style))

    def pod(self, pod: PodLanes) -> None:
        y, last = self._row(_ROW) + 13, clipped(f"last STATUS: {pod.statuses[-1].text}", WIDTH / 2)
        self.picture.labels.append(Label(8, y, clipped(f"Pod {pod.name}", RIGHT - 24 - len(last) * _LETTER), "strong"))
        self.picture.labels.append(Label(RIGHT, y, last, "strong end"))
        self._band("phase", pod.phases)
        self._band("kubectl STATUS", pod.statuses)
        for lane in pod.lanes[:_MOST_LANES]:
            self._lane(pod, lane)
        if pod.lanes[_MOST_LANES:]:
            self.note(f"Not drawn: {counted(len(pod.lanes) - _MOST_LANES, 'more container')}.")
        self._row(4)

    def _band(self, title: str, spans: Sequence[Span]) -> None:
        y = self._row(_BAND)
        self.picture.labels.append(Label(8, y + 14, title, "quiet"))
        for span in spans:
            x, width = self._x(span.start), round(self._x(span.end) - self._x(span.start), 1)
            if width >= 1:
                style = "band up" if span.text == "Running" else "band"
                self.picture.boxes.append(Box(x, y + 1, width, _BAND - 2, style, span.text))
            room = int((width - 5) / _SMALL_LETTER)
            if room >= min(len(span.text), 6):
                text = span.text if len(span.text) <= room else f"{span.text[: room - 2]}…"
                self.picture.labels.append(Label(x + 3, y + 14, text, "small"))

    def _lane(self, pod: PodLanes, lane: Lane) -> None:
        y = self._lanes[pod.name, lane.name] = self._row(_LANE)
        again = any(run.again for run in lane.runs)
        name = lane.name if lane.role in lane.name else f"{lane.name} ({lane.role})"
        self.picture.boxes.append(Box(8, y + _LANE, RIGHT - 8, 1, "rule"))
        self.picture.labels.append(Label(8, y + 25, clipped(name, LEFT - 16), "strong"))
        self.picture.labels.append(Label(8, y + 41, _times(lane), "alarm" if again else "quiet"))
        first_again = next((run for run in lane.runs if run.again), None)
        above: list[tuple[float, str, str]] = []
        below = []
        for number, run in enumerate(lane.runs[:_MOST_BARS], 1):
            x = min(self._x(run.start), RIGHT - _THINNEST)
            width = round(max(self._x(run.end) - x, _THINNEST), 1)
            tip = f"run {number}: {run.start - self._zero:.1f} to {run.end - self._zero:.1f} s, {_ending(run)}"
            box = Box(x, y + 18, width, 22, "again", tip) if run.again else Box(x, y + 22, width, 14, "run", tip)
            self.picture.boxes.append(box)
            if run is first_again:
                above.insert(0, (x, "runs again", "alarm"))
            elif len(lane.runs) > 1:
                above += [(x, text, "alarm" if run.again else "small") for text in (f"run {number}", str(number))]
            if run.running:
                self.picture.arrows.append((x + width, y + 29))
            else:
                label = max(x, x + width - len(_ending(run)) * _SMALL_LETTER), _ending(run)
                below.append((*label, "alarm" if run.oom_killed else "small"))
        self._spread(above, y + 14)
        self._spread(sorted(below, key=lambda label: label[2] != "alarm"), y + 51)

    def _spread(self, wanted: Sequence[tuple[float, str, str]], y: float) -> None:
        """Place each label that does not touch an earlier one."""
        taken: list[tuple[float, float]] = []
        for x, text, style in wanted:
            width = len(text) * (_ALARM_LETTER if style == "alarm" else _SMALL_LETTER)
            x = round(min(x, WIDTH - 4 - width), 1)
            if all(x + width + 3 < start or x > end + 3 for start, end in taken):
                taken.append((x, x + width))
                self.picture.labels.append(Label(x, y, text, style))

    def faults(self, faults: Sequence[Note]) -> None:
        """A line through all lanes, a mark on the lane that it hit, and a row that says what it was."""
        for number, fault in enumerate(faults[:_MOST_BARS]):
            x = self._x(fault.time)
            if (lane := self._lanes.get((fault.pod, fault.container))) is not None:
                self.picture.faults.append((x, lane + 34))
            if number < _MOST_FAULTS:
                y = self._row(_ROW)
                self.picture.faults.append((x, y + 15))
                leftwards = x > WIDTH / 2
                text = clipped(f"fault: {fault.text}", (x if leftwards else WIDTH - x) - 14)
                label = Label(x - 10, y + 14, text, "end") if leftwards else Label(x + 10, y + 14, text)
                self.picture.labels.append(label)
            self.picture.lines.append(Line(x, 6 + _ROW + 2 * _BAND, self.picture.height - 8, "cut"))
        if faults[_MOST_FAULTS:]:
            self.note(f"And {counted(len(faults) - _MOST_FAULTS, 'later fault')}.")

    def axis(self) -> None:
        y = self._row(26) + 4
        steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
        step = next(each for each in steps if self._seconds / each <= 8)
        self.picture.boxes.append(Box(LEFT, y, RIGHT - LEFT, 1, "axis"))
        before = self._zero - self._start
        for second in range(-int(before / step) * step, int(self._seconds - before) + 1, step):
            x = self._x(self._zero + second)
            self.picture.lines.append(Line(x, y, y + 4, "tick"))
            self.picture.labels.append(Label(x, y + 16, f"{second} s", "small middle"))


def _picture(chart: Chart, before: float, after: float) -> Picture:
    layout = _Layout(chart, before, after)
    for pod in chart.pods[:_MOST_PODS]:
        layout.pod(pod)
    layout.faults(chart.faults)
    layout.axis()
    if chart.pods[_MOST_PODS:]:
        layout.note(f"Not drawn: {counted(len(chart.pods) - _MOST_PODS, 'more pod')}.")
    if any(lane.runs[_MOST_BARS:] for pod in chart.pods for lane in pod.lanes):
        layout.note(f"Only the first {_MOST_BARS} runs of a container are drawn.")
    if not chart.from_runtime:
        layout.note("Drawn from the pod's statuses, which come late and can miss a short run.")
    return layout.picture


def pictures(charts: Sequence[Chart]) -> list[Picture]:
    """All on one time scale, with their first faults at the same place."""
    before = max((chart.zero - chart.start for chart in charts), default=0)
    after = max((chart.end - chart.zero for chart in charts), default=0)
    return [_picture(chart, before, after) for chart in charts]
