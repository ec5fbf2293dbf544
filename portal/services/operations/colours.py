"""Makes any brand colour legible, by WCAG's measure of contrast."""

import colorsys
import re
from functools import lru_cache

# WCAG asks for 4.5. The rest is a margin for the tinted boxes on which a link may stand.
LEAST_CONTRAST = 4.8
# The --surface of static/portal.css.
LIGHT_SURFACE, DARK_SURFACE = "#f3f5f8", "#1c222b"


def read_colour(typed: str) -> str | None:
    """Give a colour as #rrggbb, from that or its three-digit form, with or without the sign."""
    if not (found := re.fullmatch(r"#?\s*([0-9a-f]{3}|[0-9a-f]{6})", typed.strip().lower())):
        return None
    return "#" + (found[1] if len(found[1]) == 6 else "".join(digit * 2 for digit in found[1]))


def contrast(one: str, other: str) -> float:
    darker, lighter = sorted((_luminance(one), _luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


@lru_cache(maxsize=256)
def legible_on(background: str, colour: str) -> str:
    """Give the colour itself if text can be read in it, or else the nearest shade of its hue."""
    hue, lightness, saturation = colorsys.rgb_to_hls(*_channels(colour))
    step = -0.01 if _luminance(background) > 0.5 else 0.01
    while contrast(colour, background) < LEAST_CONTRAST:
        lightness = min(1, max(0, lightness + step))
        colour = "#" + bytes(round(part * 255) for part in colorsys.hls_to_rgb(hue, lightness, saturation)).hex()
    return colour


def _channels(colour: str) -> list[float]:
    return [channel / 255 for channel in bytes.fromhex(colour[1:])]


def _luminance(colour: str) -> float:
    red, green, blue = (
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in _channels(colour)
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
