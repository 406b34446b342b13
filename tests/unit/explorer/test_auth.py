"""Authentication over plain HTTP. tests/e2e/test_explorer_access.py checks it in a browser."""

from urllib.parse import urlsplit

import pytest

from support.http_client import send_get

PREFETCH_HEADERS = {
    "Sec_Fetch_Site": "none",
    "Sec_Fetch_Dest": "document",
    "Sec_Purpose": "prefetch",
}


@pytest.fixture
def authenticated_path(empty_explorer):
    return f"/runs?{urlsplit(empty_explorer.url).query}"


@pytest.mark.parametrize(
    ("path", "headers", "message"),
    [
        ("/runs", {}, "token"),
        ("/runs", PREFETCH_HEADERS, "Cross-origin"),
        ("/words", {}, "token"),
        ("/runs?token=%C3%A9", {}, "token"),
        ("/words", {"Authorization": "Bearer incorrect"}, "token"),
        ("/unknown", {}, "token"),
    ],
)
def test_request_without_valid_token_is_refused(empty_explorer, path, headers, message):
    response = send_get(empty_explorer.url, path, **headers)
    assert response.status == 403
    assert message in response.body


@pytest.mark.parametrize("origin", ["http://other.example", "http://127.0.0.1:1"])
def test_request_with_token_from_other_origin_is_refused(
    empty_explorer, authenticated_path, origin
):
    response = send_get(empty_explorer.url, authenticated_path, Origin=origin)
    assert response.status == 403
    assert "Cross-origin" in response.body


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "a.localhost", ""])
def test_request_with_untrusted_host_is_refused(empty_explorer, authenticated_path, host):
    for path in (authenticated_path, "/static/page.js", "/results.css"):
        response = send_get(empty_explorer.url, path, Host=host, Sec_Fetch_Dest="document")
        assert response.status == 403
        assert "Host header" in response.body
        assert "Content-Security-Policy" in response.headers


@pytest.mark.parametrize("host", ["localhost", "localhost:8080", "127.0.0.1:8080"])
def test_request_with_loopback_host_on_any_port_succeeds(empty_explorer, authenticated_path, host):
    assert send_get(empty_explorer.url, authenticated_path, Host=host).status == 200


@pytest.mark.parametrize("path", ["/static/page.js", "/results.css"])
def test_public_asset_without_token_is_served(empty_explorer, path):
    assert send_get(empty_explorer.url, path).status == 200


def test_single_use_url_second_request_is_refused(empty_explorer):
    path = f"/?{urlsplit(empty_explorer.create_single_use_url()).query}"
    assert [send_get(empty_explorer.url, path).status for _ in range(2)] == [200, 403]


def test_single_use_url_with_untrusted_host_is_not_consumed(empty_explorer):
    path = f"/?{urlsplit(empty_explorer.create_single_use_url()).query}"
    assert send_get(empty_explorer.url, path, Host="other.example").status == 403
    assert send_get(empty_explorer.url, path).status == 200
