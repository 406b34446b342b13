"""Decode an image file to upright RGB, from any supported format and colour mode."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

MAX_PIXELS = 150_000_000
THUMBNAIL_SIZE = 128
"""The maximum width and height of a thumbnail, in pixels."""

_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "PPM")
_MAX_ASPECT_RATIO = 8
_THUMBNAIL_QUALITY = 80


class ImageDecodeError(Exception):
    """An image cannot be decoded. The message is the `reason` of its entry in `skipped`."""


def decode_image(path: Path, min_size: int) -> Image.Image:
    """Decode an image, apply its EXIF orientation, and convert it to RGB.

    Parameters
    ----------
    path
        The image file.
    min_size
        A large JPEG is decoded at a reduced scale, but with at least this width and height.

    Returns
    -------
    PIL.Image.Image
        The image, centre-cropped if its aspect ratio is extreme.

    Raises
    ------
    ImageDecodeError
        If the file is corrupt, has an unsupported format, or has over `MAX_PIXELS` pixels.
    """
    try:
        with Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image.draft(None, (min_size, min_size))
            image.load()
            ImageOps.exif_transpose(image, in_place=True)
            return _limit_aspect_ratio(_convert_to_rgb(image))
    except Image.DecompressionBombError:
        raise ImageDecodeError(f"the image has over {MAX_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        raise ImageDecodeError(f"the format is not one of {', '.join(_FORMATS)}") from None
    except Exception as error:  # Pillow's decoders raise many exception types.
        raise ImageDecodeError(f"the image is corrupt: {error}") from None


def create_thumbnail(path: Path) -> bytes:
    """Return a JPEG thumbnail of `path` without its metadata, or raise ImageDecodeError."""
    image = decode_image(path, THUMBNAIL_SIZE)
    image.thumbnail((THUMBNAIL_SIZE, THUMBNAIL_SIZE))
    image.info.clear()
    image.save(stream := io.BytesIO(), "JPEG", quality=_THUMBNAIL_QUALITY)
    return stream.getvalue()


def _convert_to_rgb(image: Image.Image) -> Image.Image:
    # Pillow would clip 16-bit and floating-point pixels instead of scaling them.
    if image.mode.startswith(("I", "F")):
        pixels = np.nan_to_num(np.asarray(image, np.float32))
        white_level = 65_535 if image.mode != "F" else 1 if pixels.max() <= 1 else 255
        pixels = (pixels * (255 / white_level)).clip(0, 255).round()
        image = Image.fromarray(pixels.astype(np.uint8))
    # The colour values of transparent pixels are arbitrary.
    if image.has_transparency_data:
        background = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(background, image.convert("RGBA"))
    return image.convert("RGB")


def _limit_aspect_ratio(image: Image.Image) -> Image.Image:
    """Crop a narrow image, since scaling its short side to a model's size could exhaust memory."""
    width, height = (min(side, _MAX_ASPECT_RATIO * min(image.size)) for side in image.size)
    if (width, height) == image.size:
        return image
    left, top = (image.width - width) // 2, (image.height - height) // 2
    return image.crop((left, top, left + width, top + height))
