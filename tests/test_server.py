import pytest

from app import create_app


@pytest.fixture
def client():
    return create_app().server.test_client()


def test_pages_may_reach_only_their_own_origin(client):
    reply = client.get("/")
    assert "default-src 'self';" in reply.headers["Content-Security-Policy"]
    assert "unsafe-eval" not in reply.headers["Content-Security-Policy"]
    assert 'src="http' not in reply.text


def test_other_sites_are_refused(client):
    assert client.get("/", headers={"Host": "elsewhere.example"}).status_code == 400
    upload = f"/uploads/{'a' * 32}"
    assert client.post(upload, headers={"Origin": "http://elsewhere.example"}).status_code == 403
    assert client.post(upload, headers={"Origin": "http://localhost"}).status_code == 204
