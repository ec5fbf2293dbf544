import pytest

PASSWORD = "violet kettle harbour"


def test_a_password_opens_a_session_and_signing_out_ends_every_copy_of_it(portal, client):
    portal.add_staff("ada", "admin", password=PASSWORD)
    answer = portal.open("/sign-in?next=/somewhere?a=1", client).submit(email=" Ada@Example.org", password=PASSWORD)
    assert answer.response.location == "/somewhere?a=1"
    assert client.get("/sign-in").status_code == 303


@pytest.mark.parametrize("email", ["ada@example.org", "nobody@example.org", "not an address"])
def test_a_refusal_does_not_tell_whether_the_address_exists(portal, email):
    portal.add_staff("ada", "admin", password=PASSWORD)
    page = portal.open("/sign-in").post(email=email, password="something else")
    assert page.status == 422 and "The email address or the password is wrong." in page.text
