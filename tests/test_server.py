import io
import logging
import re

import pytest

import cohortshape as cs
from analysis.data.logs import keep_values_out_of_logs
from app import create_app
from components.server import importable, may_read_disk
from tests.cohorts import write_blobs

UPLOAD = f"/uploads/{'a' * 32}"
AS_A_BROWSER = {"Accept": "text/html,application/signed-exchange;v=b3;q=0.7,*/*;q=0.8"}


@pytest.fixture
def client():
    return create_app().server.test_client()


@pytest.fixture
def shared_server(monkeypatch):
    monkeypatch.setenv("DASH_URL_BASE_PATHNAME", "/shapes/")
    return create_app(trusted_hosts=["https://Lab.example:8443/"]).server


def test_pages_may_reach_only_their_own_origin(client):
    reply = client.get("/")
    assert "default-src 'self';" in reply.headers["Content-Security-Policy"]
    assert "unsafe-eval" not in reply.headers["Content-Security-Policy"]
    assert 'src="http' not in reply.text


def test_other_sites_are_refused(client):
    assert client.get("/", headers={"Host": "elsewhere.example"}).status_code == 400
    for origin in ("http://elsewhere.example", "http://localhost:9", "null"):
        assert client.post(UPLOAD, headers={"Origin": origin}).status_code == 403
    assert client.post(UPLOAD, headers={"Origin": "http://localhost"}).status_code == 204


@pytest.mark.parametrize(
    ("options", "env"),
    [
        ({"host": "0.0.0.0"}, {}),
        ({"trusted_hosts": ["lab.example"]}, {}),
        ({}, {"DASH_URL_BASE_PATHNAME": "/shapes/"}),
        ({}, {"DASH_REQUESTS_PATHNAME_PREFIX": "/shapes/"}),
        ({}, {"COHORTSHAPE_TOKEN": "sixteen+letters=or/more"}),
    ],
)
def test_a_shared_server_demands_its_token_on_every_route(monkeypatch, options, env):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    app = create_app(**options)
    client, token = app.server.test_client(), app.server.config["TOKEN"]
    for rule in app.server.url_map.iter_rules():
        for method in rule.methods:
            for headers in ({}, {"Authorization": f"token {token[:-1]}"}):
                reply = client.open(re.sub("<.*?>", "x", rule.rule), method=method, headers=headers)
                assert reply.status_code == 403
                assert token not in reply.text
    layout = f"{app.config.routes_pathname_prefix}_dash-layout"
    for scheme in ("token", "Bearer"):
        assert client.get(layout, headers={"Authorization": f"{scheme} {token}"}).is_json
    assert client.get(layout, query_string={"token": token}).is_json


def test_a_token_in_the_address_becomes_a_cookie(shared_server):
    client, token = shared_server.test_client(), shared_server.config["TOKEN"]
    site = "https://lab.example:8443"
    reply = client.get(f"{site}/shapes/explore?study=a+b&token={token}", headers=AS_A_BROWSER)
    assert reply.location == "/shapes/explore?study=a+b"
    cookie = reply.headers["Set-Cookie"]
    assert {"HttpOnly", "Secure", "SameSite=Lax", "Path=/shapes/"} <= set(cookie.split("; "))
    assert token not in cookie
    assert client.get(f"{site}/shapes/_dash-layout").status_code == 200
    assert client.get(f"https://elsewhere.example/shapes/?token={token}").status_code == 400


def test_a_short_token_is_refused(monkeypatch):
    monkeypatch.setenv("COHORTSHAPE_TOKEN", "1234")
    with pytest.raises(cs.InputError, match="at least 16"):
        create_app()


def test_a_shared_server_reads_no_folder_unless_told(shared_server, tmp_path):
    with shared_server.app_context():
        assert not may_read_disk()
        with pytest.raises(cs.InputError, match="imports no folders"):
            importable(str(tmp_path))
    with create_app(import_from=[tmp_path]).server.app_context():
        assert may_read_disk()


def test_imports_stay_within_the_named_folders_also_through_links(tmp_path):
    allowed, private = tmp_path / "data", tmp_path / "data-private"
    for folder in (allowed / "cohort", private):
        write_blobs(folder, 2)
    (allowed / "door").symlink_to(private)
    (allowed / "alias").symlink_to(allowed / "cohort")
    upload = cs.Workspace().new_upload()
    with create_app(trusted_hosts=["lab.example"], import_from=[allowed]).server.app_context():
        for path in (private, allowed / ".." / private.name, allowed / "door", tmp_path / "absent"):
            with pytest.raises(cs.InputError, match="outside the folders"):
                importable(str(path))
        upload.link(*importable(f' "{allowed / "alias"}" '))
    assert len(upload.files()) == 3
    (allowed / "cohort" / "s9.ply").symlink_to(private / "s1.ply")
    with pytest.raises(cs.InputError, match=r"s9\.ply lies or leads outside"):
        upload.files()


def test_label_names_are_not_taken_from_beside_a_named_folder(tmp_path):
    write_blobs(tmp_path / "data", 2)
    (tmp_path / "labels.json").write_bytes(b'{"1": "liver"}')
    for within, names in (((tmp_path,), {1: "liver"}), ((tmp_path / "data",), {})):
        upload = cs.Workspace().new_upload()
        upload.link(tmp_path / "data", within)
        assert upload.draft().labels == names


@pytest.mark.parametrize(
    ("query", "place", "message"),
    [
        ("?files=1000001", "0/3", "limit is 1,000,000"),
        (f"?bytes={10**13}", "0/3", "limit is 2 TB"),
        ("", f"0/{10**13}", "limit is 2 TB"),
        ("", "0/2", "doesn't fit"),
        ("", "-1/3", "doesn't fit"),
        ("", "half", "malformed"),
    ],
)
def test_an_upload_past_a_limit_stores_nothing(client, query, place, message):
    reply = client.post(UPLOAD + query, data={place: (io.BytesIO(b"abc"), "s1.ply")})
    assert reply.status_code == 400
    assert message in reply.text
    assert not cs.Workspace().uploads()


def test_a_fault_is_logged_by_its_place_and_not_its_values(caplog, request):
    usual, server, subject = logging.getLogRecordFactory(), create_app().server, "Jane Doe"
    request.addfinalizer(lambda: logging.setLogRecordFactory(usual))
    keep_values_out_of_logs()

    @server.get("/faulty")
    def faulty():
        try:
            return {}[subject]
        except KeyError as cause:
            raise ValueError(subject) from cause

    assert server.test_client().get(f"/faulty?subject={subject}").status_code == 500
    assert re.search(r"(?s)in faulty.*KeyError.*ValueError", caplog.text)
    assert "Jane" not in caplog.text
