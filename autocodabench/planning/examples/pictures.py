"""Made-up images: a bright shape on a dark ground, with noise over both."""

from random import Random

from PIL import Image, ImageDraw

from autocodabench.planning.examples.saving import Files, as_csv, as_png

SIDE = 24


def shapes(random: Random) -> Files:
    files = {}
    for shape in ("cross", "disc", "frame"):
        for number in range(40):
            left, top = random.randint(2, 8), random.randint(2, 8)
            mask = _mask(shape, left, top, size=random.randint(10, 14))
            files[f"shapes/{shape}/{shape}_{number:02}.png"] = as_png(_photo(mask, random))
    return files


def spots(random: Random) -> Files:
    files, rows = {}, []
    for number in range(50):
        left, top = random.randint(0, 11), random.randint(0, 11)
        mask = _mask("disc", left, top, size=random.randint(6, 12))
        row = {"image": f"images/{number:02}.png", "mask": f"masks/{number:02}.png"}
        files[row["image"]] = as_png(_photo(mask, random))
        files[row["mask"]] = as_png(mask)
        rows.append(row)
    return files | {"spots.csv": as_csv(rows)}


def _mask(shape: str, left: int, top: int, size: int) -> Image.Image:
    mask = Image.new("L", (SIDE, SIDE))
    draw = ImageDraw.Draw(mask)
    right, bottom = left + size, top + size
    if shape == "disc":
        draw.ellipse((left, top, right, bottom), fill=255)
    elif shape == "frame":
        draw.rectangle((left, top, right, bottom), outline=255, width=2)
    else:
        draw.line((left, top, right, bottom), fill=255, width=3)
        draw.line((left, bottom, right, top), fill=255, width=3)
    return mask


def _photo(mask: Image.Image, random: Random) -> Image.Image:
    shades = (round(random.gauss(170 if inside else 70, 25)) for inside in mask.tobytes())
    return Image.frombytes("L", mask.size, bytes(min(max(shade, 0), 255) for shade in shades))
