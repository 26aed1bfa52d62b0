"""Reads a page from its picture, with the `ocr` extra."""

from functools import cache
from importlib.util import find_spec
from statistics import median
from typing import Any

import pypdfium2

from ..progress import tick
from .lines import Line, is_right_below

_MOST_SECONDS = 600
_LONGEST_SIDE = 1800
"""Pixels: about 160 dpi on a usual page."""


def is_installed() -> bool:
    return all(find_spec(name) for name in ("rapidocr", "onnxruntime"))


def read_lines(page: pypdfium2.PdfPage, number: int) -> list[Line]:
    scale = _LONGEST_SIDE / max(page.get_size())
    result = _recognise(page.render(scale=scale).to_numpy())
    if not result.txts:
        return []
    boxes = (result.boxes / scale).tolist()
    # A box's height depends on the letters in it, so only a clear difference is taken for another type size.
    heights = [(box[3][1] - box[0][1] + box[2][1] - box[1][1]) / 2 for box in boxes]
    usual = median(heights)
    unit = 12 / usual  # As if the usual line were 10-point type
    lines = []
    for text, box, height in zip(result.txts, boxes, heights, strict=True):
        size = 10.0 if height < 1.3 * usual else round(10 * height / usual)
        middle = sum(y for _, y in box) / 4
        lines.append(Line(text.strip(), box[0][0] * unit, box[1][0] * unit, middle * unit, size, number))
    return [line for line in _in_reading_order(lines) if line.text]


def _recognise(picture: Any) -> Any:
    """A full page on a busy machine can outlast the usual time limit, so this gets a longer one."""
    from concurrent.futures import ThreadPoolExecutor, wait

    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(_engine(), picture)
        for _ in range(_MOST_SECONDS):
            if wait([job], timeout=1).done:
                break
            tick()
        return job.result()


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    # One thread, since there is a worker on each core.
    threads = {"EngineConfig.onnxruntime.intra_op_num_threads": 1}
    return RapidOCR(params={"Global.log_level": "critical", "Global.use_cls": False, **threads})


def _in_reading_order(lines: list[Line]) -> list[Line]:
    """Between the blocks that cross the middle of the page, read a left column of prose before the right one."""
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    middle = (left + right) / 2
    bands: list[list[list[Line]]] = [[]]
    for block in _blocks(lines):
        if any(line.left < middle - line.size and middle + line.size < line.right for line in block):
            bands += [[block], []]
        else:
            bands[-1].append(block)
    for band in bands:
        if sum(line.right - line.left > 0.35 * (right - left) for block in band for line in block) >= 4:
            band.sort(key=lambda block: block[0].left + block[0].right > 2 * middle)
    ordered = [line for band in bands for block in band for line in block]
    for place, line in enumerate(ordered):
        line.start = place
    return ordered


def _blocks(lines: list[Line]) -> list[list[Line]]:
    """Keep the lines of a paragraph together and in one size, whatever stands beside them."""
    blocks: list[list[Line]] = []
    for line in lines:
        for block in reversed(blocks):
            above = block[-1]
            if len(above.text) > 25 and is_right_below(line, above, 1.7) and 0.77 < line.size / above.size < 1.3:
                line.size = above.size
                block.append(line)
                break
        else:
            blocks.append([line])
    return blocks
