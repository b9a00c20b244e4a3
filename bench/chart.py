#!/usr/bin/env python3
"""Draw the README's chart: make -s bench-collectives TABLES=node | bench/chart.py >chart.svg"""

import math
import sys
from collections.abc import Iterable

WIDTH, HEIGHT = 720, 320
LEFT, RIGHT, TOP, BOTTOM = 44, 708, 72, 276
COLOURS = {"fast": "#9ecae1", "ordered": "#2171b5", "exact": "#e6801a"}

Row = dict[str, str]


def first_table(lines: Iterable[str]) -> list[Row]:
    columns: list[str] = []
    rows = []
    for words in (line.split() for line in lines):
        if columns and len(words) != len(columns):
            break
        if columns:
            rows.append(dict(zip(columns, words)))
        elif all(f"mpi/{mode}" in words for mode in COLOURS):
            columns = words
    return rows


def text(x: float, y: float, content: str, anchor: str = "middle", size: int = 12) -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} font-size="{size}">{content}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    size = f'width="{width:.1f}" height="{height:.1f}"'
    return f'<rect x="{x:.1f}" y="{y:.1f}" {size} fill="{colour}"/>'


def size_label(size: str) -> str:
    return f"{size} B" if size.isdigit() else f"{size[:-1]} {size[-1]}iB"


def draw(rows: list[Row]) -> list[str]:
    highest = math.ceil(max(float(row[f"mpi/{mode}"]) for row in rows for mode in COLOURS))
    unit = (BOTTOM - TOP) / highest
    group = (RIGHT - LEFT) / len(rows)
    bar = group / (len(COLOURS) + 1)
    shapes = [
        box(0, 0, WIDTH, HEIGHT, "white"),
        text(LEFT, 24, "Speed relative to MPI_Allreduce: double sum on 2 PEs", "start", 15),
    ]
    for level in range(highest + 1):
        y = BOTTOM - level * unit
        shapes.append(box(LEFT, y, RIGHT - LEFT, 1, "#444" if level == 1 else "#ddd"))
        shapes.append(text(LEFT - 6, y + 4, "MPI" if level == 1 else str(level), "end"))
    for index, (mode, colour) in enumerate(COLOURS.items()):
        shapes.append(box(LEFT + 90 * index, 36, 12, 12, colour))
        shapes.append(text(LEFT + 90 * index + 17, 46, mode, "start"))
        for position, row in enumerate(rows):
            speed = float(row[f"mpi/{mode}"])
            x, y = LEFT + position * group + (index + 0.5) * bar, BOTTOM - speed * unit
            shapes += [box(x, y, bar - 2, speed * unit, colour)]
            shapes += [text(x + bar / 2 - 1, y - 4, f"{speed:.1f}")]
    for position, row in enumerate(rows):
        shapes.append(text(LEFT + (position + 0.5) * group, BOTTOM + 22, size_label(row["bytes"])))
    return shapes


def main() -> None:
    rows = first_table(sys.stdin.readlines())
    if not rows:
        sys.exit("chart.py: the input has no table of MPI against all three modes")
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
        'font-family="sans-serif" fill="#222">'
    )
    print(*draw(rows), "</svg>", sep="\n")


if __name__ == "__main__":
    main()
