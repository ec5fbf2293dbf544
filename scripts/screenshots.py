"""Makes the pictures of docs/images/ from the demo's own data, with Chromium."""

import shutil
import sys
import tempfile
import threading
from base64 import b64encode
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, sync_playwright
from werkzeug.serving import make_server

from portal.cli._support import application
from portal.cli.demo import HOST, demo_settings
from portal.demo import create_demo_app, seed
from portal.sweeps.registry import run_sweeps

IMAGES = Path(__file__).parent.parent / "docs" / "images"
SIDE_BY_SIDE = """
<body style="margin: 0; padding: 24px; display: flex; gap: 20px; align-items: center; background: #e8ecf2">
<img src="data:image/png;base64,{form}" style="border: 8px solid #1a1f27; border-radius: 28px">
<img src="data:image/png;base64,{desk}" style="border: 1px solid #b8c0cc; border-radius: 8px">
"""
COLOURS = 128
HEIGHT = 820


def picture(browser: Browser, url: str, sight: str, width: int, locale: str, scale: float = 1) -> bytes:
    """Photograph a line of the demo's guide, without the demo's own bar."""
    page = browser.new_page(
        viewport={"width": width, "height": round(HEIGHT / scale)},
        device_scale_factor=scale,
        locale=locale,
        bypass_csp=True,
    )
    page.goto(f"{url}/demo")
    with page.expect_navigation():
        page.click(f"[name=sight][value={sight}]")
    page.add_style_tag(content=".demo-bar { display: none }")
    return page.screenshot()


def save(content: bytes, name: str) -> None:
    Image.open(BytesIO(content)).convert("RGB").quantize(COLOURS).save(IMAGES / name, optimize=True)


def take_pictures(browser: Browser, url: str) -> None:
    parts = {
        "form": picture(browser, url, "appointment", 390, "fr-FR"),
        "desk": picture(browser, url, "committee", 1400, "en-GB", 0.7),
    }
    both = browser.new_page(viewport={"width": 1456, "height": 884})
    both.set_content(SIDE_BY_SIDE.format(**{name: b64encode(part).decode() for name, part in parts.items()}))
    save(both.screenshot(), "portal.png")
    save(picture(browser, url, "dashboard", 1120, "en-GB"), "dashboard.png")


def main() -> None:
    program = shutil.which("chromium") or sys.exit("Chromium is not installed (Debian package: chromium).")
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        settings = demo_settings(folder, f"http://{HOST}")
        settings.create_data_dir()
        with application(settings, needs_schema=False):
            seed()
            run_sweeps()
        server = make_server(HOST, 0, create_demo_app(settings), threaded=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        take_pictures(playwright.chromium.launch(executable_path=program), f"http://{HOST}:{server.server_port}")
        server.shutdown()


if __name__ == "__main__":
    main()
