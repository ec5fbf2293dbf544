"""Makes the pictures of docs/images/ from the demo's own data, with Chromium."""

import shutil
import sys
import tempfile
import threading
from base64 import b64encode
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright
from werkzeug.serving import make_server

from portal.cli._support import application
from portal.cli.demo import HOST, demo_settings
from portal.demo import create_demo_app, seed
from portal.sweeps.registry import run_sweeps
from portal.web.admin.demo import ADMIN, PASSWORD

IMAGES = Path(__file__).parent.parent / "docs" / "images"
SIDE_BY_SIDE = """
<body style="margin: 0; padding: 24px; display: flex; gap: 24px; align-items: center; background: #e8ecf2">
<img src="data:image/png;base64,{phone}" style="border: 8px solid #1a1f27; border-radius: 28px">
<img src="data:image/png;base64,{desk}" style="border: 1px solid #b8c0cc; border-radius: 8px">
"""


def new_page(browser: Browser, width: int, height: int, locale: str) -> Page:
    return browser.new_page(viewport={"width": width, "height": height}, locale=locale, bypass_csp=True)


def picture(page: Page) -> bytes:
    """Without the demo's own bar, which a real portal does not have."""
    page.wait_for_load_state()
    page.add_style_tag(content=".demo-bar { display: none }")
    return page.screenshot()


def phone_form(browser: Browser, url: str) -> bytes:
    page = new_page(browser, 360, 786, "fr-FR")
    page.goto(f"{url}/f/travel")
    answers = {"email": "karim.benali@example.org", "manager": "nadia.roussel@example.org", "destination": "Montréal"}
    for name, value in {**answers, "amount": "1460"}.items():
        page.fill(f"[name={name}]", value)
    page.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
    return picture(page)


def take_pictures(browser: Browser, url: str) -> None:
    page = new_page(browser, 1120, 800, "en-GB")
    page.goto(f"{url}/admin?q=montreal")
    page.fill("[name=email]", ADMIN)
    page.fill("[name=password]", PASSWORD)
    page.keyboard.press("Enter")
    page.click("tbody th a")
    page.wait_for_selector(".diagram")
    parts = {"desk": picture(page), "phone": phone_form(browser, url)}
    page.goto(f"{url}/admin/dashboard?workflow=travel")
    (IMAGES / "dashboard.png").write_bytes(picture(page))

    both = new_page(browser, 1570, 850, "en-GB")
    both.set_content(SIDE_BY_SIDE.format(**{name: b64encode(part).decode() for name, part in parts.items()}))
    both.screenshot(path=IMAGES / "portal.png")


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
