"""Draws the points of bench/overload.py as an SVG."""

import math
from collections.abc import Callable
from html import escape

from bench.overload import LOADS, Point

COLOURS = ["#0072b2", "#d55e00"]  # For each model.
TRANSPORTS = {"grpc": ("gRPC", "none"), "http": ("HTTP", "5 4")}  # With their dashes.
WIDTH, HEIGHT, TOP, LEFT, GAP = 300, 200, 36, 56, 76  # Of a panel, and around it.

Sweeps = dict[str, dict[str, list[Point]]]  # By model and by transport.


def text(x: float, y: float, words: str, more: str = "text-anchor='middle'") -> str:
    return f"<text x='{x:.0f}' y='{y:.0f}' {more}>{escape(words)}</text>"


def curves(sweeps: Sweeps) -> list[tuple[str, str, list[Point]]]:
    """The label, the stroke's attributes and the points of each."""
    return [
        (
            f"{model}, {label}",
            f"stroke='{colour}' stroke-dasharray='{dashes}' stroke-width='2'",
            sweep[transport],
        )
        for (model, sweep), colour in zip(sweeps.items(), COLOURS, strict=True)
        for transport, (label, dashes) in TRANSPORTS.items()
    ]


def panel(
    left: int, title: str, unit: str, value: Callable[[Point], float], sweeps: Sweeps
) -> list[str]:
    """`value` is from 0 to 1.2, and `unit` is a format for it."""

    def x(load: float) -> float:
        return left + WIDTH * math.log(load / LOADS[0], LOADS[-1] / LOADS[0])

    def y(share: float) -> float:
        return TOP + HEIGHT * (1 - share / 1.2)

    parts = [text(left, 20, title, "font-size='14' font-weight='bold'")]
    for tick in (i / 5 for i in range(7)):
        grey = "#888" if tick == 1 else "#ddd"
        parts.append(f"<path d='M{left} {y(tick):.0f}h{WIDTH}' stroke='{grey}'/>")
        parts.append(
            text(left - 8, y(tick) + 4, unit.format(tick), "text-anchor='end'")
        )
    parts += [text(x(load), y(0) + 18, f"{load:g}") for load in LOADS]
    parts.append(text(left + WIDTH / 2, y(0) + 36, "offered load, times capacity"))
    for _, stroke, points in curves(sweeps):
        path = " ".join(f"{x(p.load):.0f},{y(value(p)):.0f}" for p in points)
        parts.append(f"<polyline points='{path}' fill='none' {stroke}/>")
    return parts


def draw(sweeps: Sweeps) -> str:
    width, bottom = LEFT + 2 * WIDTH + GAP + 20, TOP + HEIGHT + 62
    right = LEFT + WIDTH + GAP
    parts = [
        "<svg xmlns='http://www.w3.org/2000/svg' role='img' "
        "aria-label='Answered calls and their p99 against offered load' "
        f"viewBox='0 0 {width} {bottom + 16}' width='{width}' "
        "font-family='sans-serif' font-size='12' fill='#222'>",
        "<rect width='100%' height='100%' fill='#fff'/>",
        *panel(
            LEFT,
            "Answered in time, of capacity",
            "{:.0%}",
            lambda p: p.answered,
            sweeps,
        ),
        *panel(right, "p99 of the answered calls", "{:g} s", lambda p: p.p99, sweeps),
    ]
    for i, (label, stroke, _) in enumerate(curves(sweeps)):
        x = LEFT + 170 * i
        parts.append(f"<path d='M{x} {bottom - 4}h24' {stroke}/>")
        parts.append(text(x + 30, bottom, label, "text-anchor='start'"))
    return "\n".join([*parts, "</svg>\n"])
