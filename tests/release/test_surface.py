from pathlib import Path

from tests.release.surface import surface


def test_the_public_surface_is_the_pinned_one(app):
    pinned, actual = set(Path(__file__).with_name("surface.txt").read_text().splitlines()), surface(app)

    assert sorted(pinned - actual) == [], "what was released must keep working"
    assert sorted(actual - pinned) == [], "add it to surface.txt, if it is to be kept for good"
