"""Image files as luminance in [0, 1]."""

import re
from pathlib import Path

import numpy as np

from csbench.arrays import Array
from csbench.data.limits import require_memory
from csbench.errors import InputError

SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
LUMINANCE = np.array([0.299, 0.587, 0.114])


def read_image(path: str | Path) -> Array:
    """A grey, colour, palette or 16-bit image as float32 luminance in [0, 1]."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as file:
            if getattr(file, "n_frames", 1) > 1 and file.format != "MPO":
                raise InputError(f"{path} holds several frames. Save one image a file, or a .npy array.")
            image = ImageOps.exif_transpose(file)
            deep = image.mode.startswith("I;16") or (image.mode == "I" and file.format == "PPM")
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} cannot be read as an image: {error}") from error
    if deep:
        return np.asarray(image, np.float32) / 65535
    if image.mode in ("I", "F"):
        raise InputError(f"{path} has 32-bit samples, whose range is unknown. Save the images as a .npy array.")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image.convert("L"), np.float32) / 255


def read_folder(folder: Path) -> list[Array]:
    """The images under a folder, with 2.png before 10.png so that neighbours stay together."""
    paths = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES and not any(part[0] == "." for part in path.relative_to(folder).parts)
    ]
    if not paths:
        raise InputError(f"{folder} holds no images ({', '.join(sorted(SUFFIXES))}).")
    paths.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)))
    images, samples = [], 0
    for path in paths:
        images.append(read_image(path))
        samples += images[-1].size
        require_memory(samples, str(folder))
    return images
