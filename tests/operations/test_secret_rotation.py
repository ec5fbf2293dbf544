from portal.app import create_app
from tests.conftest import SECRET, dispose
from tests.support.driver import Portal


def test_old_links_pages_and_trails_outlive_a_rotation(portal, monkeypatch, tmp_path):
    portal.publish("""
        start: ask
        steps:
          ask: {form: [{name: topic}], next: review}
          review: {assign: {email: bo@example.org}, outcomes: [ok]}
    """)
    portal.start(topic="x")
    link = portal.link("bo")
    open_page = portal.open(link)
    (tmp_path / "secrets").write_text(f"the secret that replaces it\r\n{SECRET}\r\n", encoding="utf-8-sig")
    monkeypatch.setenv("PORTAL_SECRET_KEY_FILE", str(tmp_path / "secrets"))

    rotated = Portal(create_app(), portal.clock)
    open_page.client.application = rotated.app
    open_page.submit(outcome="ok")
    rotated.start(topic="y")
    rotated.run("audit", "verify")
    assert portal.open(rotated.links("bo")[-1]).status == 404
    dispose(rotated.app)

    (tmp_path / "secrets").write_text("the secret that replaces it")
    assert "secret" in portal.run("audit", "verify", exit=1).output
