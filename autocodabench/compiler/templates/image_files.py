"""Reading and writing images as arrays. Without Pillow, PNG files can still be read."""

from __future__ import annotations

import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np

_PNG = b"\x89PNG\r\n\x1a\n"


def read_image(path: str | Path, colour: bool = False, shape: tuple[int, ...] | None = None) -> Any:
    """The values as they are stored, or with `colour` as RGB. One that is not of this `shape` is not decoded."""
    try:
        from PIL import Image
    except ImportError:
        return _read_png(Path(path).read_bytes(), colour, shape)
    with Image.open(path) as image:
        _require_shape((image.height, image.width), shape)
        return np.asarray(image.convert("RGB") if colour else image.convert("L") if image.mode == "1" else image)


def shrunk(image: Any, side: int) -> Any:
    rows, columns = (np.linspace(0, length - 1, side).round().astype(int) for length in image.shape[:2])
    return image[rows][:, columns]


def as_png(image: Any) -> bytes:
    """Of values from 0 to 255, grey or RGB."""
    height, width = image.shape[:2]
    header = struct.pack(">IIBBBBB", width, height, 8, 0 if image.ndim == 2 else 2, 0, 0, 0)
    rows = b"".join(b"\0" + row.tobytes() for row in image.astype("uint8"))
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    return _PNG + b"".join(
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks
    )


def preview(image: Any) -> bytes:
    """A small PNG, brightened so that the values of a mask can be told apart."""
    step = max(1, image.shape[0] // 96)
    return as_png(image[::step, ::step] * (255 / max(float(image.max()), 1)))


def _require_shape(found: tuple[int, int], wanted: tuple[int, ...] | None) -> None:
    if wanted and found != wanted:
        raise ValueError(f"it is {found[1]} x {found[0]} pixels, and should be {wanted[1]} x {wanted[0]}")


def _read_png(content: bytes, colour: bool, shape: tuple[int, ...] | None) -> Any:
    if not content.startswith(_PNG) or content[28:29] != b"\0":
        raise ValueError("without Pillow, only PNG files that are not interlaced can be read")
    width, height, bits, form = struct.unpack(">IIBB", content[16:26])
    _require_shape((height, width), shape)
    chunks: dict[bytes, bytes] = {}
    start = len(_PNG)
    while start + 8 <= len(content):
        length, name = struct.unpack(">I4s", content[start : start + 8])
        chunks[name] = chunks.get(name, b"") + content[start + 8 : start + 8 + length]
        start += length + 12
    channels = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[form]
    row_bytes = (width * channels * bits + 7) // 8
    filtered = zlib.decompressobj().decompress(chunks[b"IDAT"], height * (row_bytes + 1))
    rows = _unfiltered(np.frombuffer(filtered, "uint8").reshape(height, -1), max(1, channels * bits // 8))
    values = np.unpackbits(rows, axis=1)[:, : width * channels * bits].reshape(height, width, channels, bits)
    image = values.dot(2 ** np.arange(bits)[::-1]).astype("uint16" if bits == 16 else "uint8")
    if form == 0 and bits < 8:
        image *= 255 // (2**bits - 1)
    if colour and form == 3:
        return np.frombuffer(chunks[b"PLTE"], "uint8").reshape(-1, 3)[image[..., 0]]
    if colour:
        return image[..., :3] if channels > 2 else image[..., [0, 0, 0]]
    return image[..., 0] if channels == 1 else image


def _unfiltered(rows: Any, step: int) -> Any:
    """PNG stores each byte as its difference from a guess, made of the bytes to its left and above it."""
    done = [[0] * (step + rows.shape[1] - 1)]
    for method, *stored in rows.tolist():
        above, row = done[-1], [0] * step
        for place, value in enumerate(stored):
            left, up, corner = row[place], above[place + step], above[place]
            nearest = min((left, up, corner), key=lambda each: abs(left + up - corner - each)) if method == 4 else 0
            row.append((value + (0, left, up, (left + up) // 2, nearest)[method]) % 256)
        done.append(row)
    return np.array(done, "uint8")[1:, step:]
