"""Characters and signs drawn on a grid of 100, for the handwriting tests."""

import json

import numpy as np


def _strokes(text):
    return [np.array(stroke.split(), float).reshape(-1, 2) for stroke in text.split(",")]


def _arc(x, y, radius, start, stop):
    angles = np.radians(np.linspace(start, stop, 24))
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


SYMBOLS = {
    "一": _strokes("5 50 95 50"),
    "二": _strokes("25 30 75 30, 5 75 95 75"),
    "三": _strokes("20 15 80 15, 28 50 72 50, 5 88 95 88"),
    "十": _strokes("5 45 95 45, 50 5 50 95"),
    "土": _strokes("25 42 75 42, 50 8 50 88, 5 88 95 88"),
    "王": _strokes("15 12 85 12, 22 48 78 48, 50 12 50 88, 5 88 95 88"),
    "人": _strokes("50 5 42 55 5 92, 47 40 65 72 95 92"),
    "大": _strokes("10 38 90 38, 50 5 44 58 8 94, 50 42 66 72 94 94"),
    "木": _strokes("10 30 90 30, 50 3 50 97, 48 32 32 60 5 82, 52 32 68 60 95 82"),
    "口": _strokes("15 20 18 85, 15 20 85 20 82 85, 18 80 82 80"),
    "日": _strokes("25 5 25 95, 25 5 75 5 75 95, 25 48 75 48, 25 90 75 90"),
    "田": _strokes("10 12 12 90, 10 12 90 12 88 90, 11 50 89 50, 50 12 50 86, 12 86 88 86"),
    "中": _strokes("12 28 15 65, 12 28 88 28 85 65, 15 62 85 62, 50 2 50 98"),
    "山": _strokes("50 5 50 85, 12 35 12 85 88 85, 88 35 88 92"),
    "川": _strokes("22 8 20 60 6 94, 50 15 50 80, 85 5 85 97"),
    "小": _strokes("50 5 50 92 36 84, 26 36 8 70, 72 36 92 70"),
    "circle": [_arc(50, 50, 45, -90, -450)],
    "triangle": _strokes("50 5 5 90 95 90 50 5"),
    "tick": _strokes("5 55 35 90 95 8"),
    "arrow": _strokes("5 50 95 50, 70 28 95 50 70 72"),
    "S": [np.vstack([_arc(50, 28, 22, -30, -270), _arc(50, 72, 22, -90, 150)])],
}


def json_lines(symbols=SYMBOLS):
    records = [
        {"label": k, "strokes": [np.asarray(s).tolist() for s in v]} for k, v in symbols.items()
    ]
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
