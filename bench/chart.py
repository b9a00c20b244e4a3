#!/usr/bin/env python3
"""Draw the README's chart.

make -s bench-collectives TABLES="solver node" | bench/chart.py >docs/speed.svg
"""

import math
import sys

WIDTH, PANEL_HEIGHT = 720, 250
LEFT, RIGHT, TOP, BOTTOM = 44, 708, 60, 216
COLOURS = {"fast": "#9ecae1", "ordered": "#2171b5", "exact": "#e6801a"}

Row = dict[str, str]
# For each label, each mode's time over the yardstick's.
Times = dict[str, dict[str, float]]


def first_table(lines: list[str], heading: str) -> list[Row]:
    columns: list[str] = []
    rows = []
    for words in (line.split() for line in lines):
        if columns and len(words) != len(columns):
            break
        if columns:
            rows.append(dict(zip(columns, words)))
        elif heading in words:
            columns = words
    if not rows:
        sys.exit(f"chart.py: the input has no table with a column {heading}")
    return rows


def text(x: float, y: float, content: str, anchor: str = "middle", size: int = 12) -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} font-size="{size}">{content}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    size = f'width="{width:.1f}" height="{height:.1f}"'
    return f'<rect x="{x:.1f}" y="{y:.1f}" {size} fill="{colour}"/>'


def size_label(size: str) -> str:
    return f"{size} B" if size.isdigit() else f"{size[:-1]} {size[-1]}iB"


def work_label(work: str) -> str:
    if work.startswith("dot:"):
        return f"dot of {int(work.removeprefix('dot:')):,}"
    fields, length = work.split("x")
    return f"{int(fields):,} × {int(length):,}"


def draw(title: str, times: Times, highest: int) -> list[str]:
    unit = (BOTTOM - TOP) / highest
    group = (RIGHT - LEFT) / len(times)
    bar = group / (len(COLOURS) + 1)
    shapes = [text(LEFT, 22, title, "start", 15)]
    for level in range(highest + 1):
        y = BOTTOM - level * unit
        shapes.append(box(LEFT, y, RIGHT - LEFT, 1, "#444" if level == 1 else "#ddd"))
        shapes.append(text(LEFT - 6, y + 4, "MPI" if level == 1 else str(level), "end"))
    for index, (mode, colour) in enumerate(COLOURS.items()):
        shapes.append(box(LEFT + 90 * index, 32, 12, 12, colour))
        shapes.append(text(LEFT + 90 * index + 17, 42, mode, "start"))
        for position, row in enumerate(times.values()):
            x, y = LEFT + position * group + (index + 0.5) * bar, BOTTOM - row[mode] * unit
            shapes += [box(x, y, bar - 2, row[mode] * unit, colour)]
            shapes += [text(x + bar / 2 - 1, y - 4, f"{row[mode]:.1f}", size=11)]
    for position, label in enumerate(times):
        shapes.append(text(LEFT + (position + 0.5) * group, BOTTOM + 20, label, size=11))
    return shapes


def main() -> None:
    lines = sys.stdin.readlines()
    panels = {
        "Dot products, and fields × values: time over a plain loop and MPI_Allreduce": {
            work_label(row["work"]): {mode: float(row[f"{mode}/plain"]) for mode in COLOURS}
            for row in first_table(lines, "exact/plain")
        },
        "Elementwise sums from the symmetric heap: time over MPI_Allreduce": {
            size_label(row["bytes"]): {mode: 1 / float(row[f"mpi/{mode}"]) for mode in COLOURS}
            for row in first_table(lines, "mpi/exact")
        },
    }
    highest = math.ceil(max(max(row.values()) for each in panels.values() for row in each.values()))
    height = PANEL_HEIGHT * len(panels)
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        'font-family="sans-serif" fill="#222">'
    )
    print(box(0, 0, WIDTH, height, "white"))
    for index, (title, times) in enumerate(panels.items()):
        print(f'<g transform="translate(0 {index * PANEL_HEIGHT})">')
        print(*draw(title, times, highest), "</g>", sep="\n")
    print("</svg>")


if __name__ == "__main__":
    main()
