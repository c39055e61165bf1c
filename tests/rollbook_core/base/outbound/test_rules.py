"""The rules are pure functions: nothing here looks up a name or opens a connection."""

import pytest

from rollbook_core.base.outbound import OutboundError, check_url, is_public
from rollbook_core.base.outbound.rules import is_allowed

NOT_PUBLIC = {
    "loopback": ["127.0.0.1", "127.9.9.9", "::1"],
    "unspecified": ["0.0.0.0", "0.1.2.3", "::"],
    "private": ["10.0.0.1", "172.16.0.1", "172.31.255.255", "192.168.1.1", "fd00::1", "fec0::1"],
    "carrier-grade NAT": ["100.64.0.1", "100.127.255.255"],
    "link-local": ["169.254.1.1", "fe80::1", "fe80::1%eth0"],
    "multicast": ["224.0.0.1", "239.255.255.250", "ff02::1", "ff0e::1"],
    "reserved": ["255.255.255.255", "240.0.0.1", "198.18.0.1", "192.0.0.192", "192.0.2.1", "2001:db8::1"],
    "mapped": ["::ffff:127.0.0.1", "::ffff:100.64.0.1", "::ffff:224.0.0.1", "::10.0.0.1", "::ffff:0:10.0.0.1"],
    "NAT64": ["64:ff9b::10.0.0.1", "64:ff9b::7f00:1", "64:ff9b:1::8.8.8.8"],
    "6to4 and Teredo": ["2002:7f00:1::", "2002:c0a8:101::1", "192.88.99.1", "2001:0:808:808::1"],
}


@pytest.mark.parametrize("kind", NOT_PUBLIC)
def test_special_addresses_are_not_public(kind):
    assert [address for address in NOT_PUBLIC[kind] if is_public(address)] == []


@pytest.mark.parametrize(
    "address",
    ["8.8.8.8", "172.32.0.1", "100.128.0.1", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::8.8.8.8", "2002:808:808::"],
)
def test_ordinary_addresses_are_public_even_when_wrapped(address):
    assert is_public(address)


@pytest.mark.parametrize(
    ("entry", "host", "port", "allowed"),
    [
        ("ollama", "ollama", 11434, True),
        (" Wiki.Corp ", "wiki.corp.", 80, True),
        ("wiki:80", "wiki", 80, True),
        ("wiki:80", "wiki", 8080, False),
        ("wiki.corp", "other.wiki.corp", 80, False),
        ("::1", "0:0:0:0:0:0:0:1", 80, True),
        ("[::1]:81", "::1", 81, True),
        ("[::1]:81", "::1", 80, False),
        ("bücher.corp", "xn--bcher-kva.corp", 80, True),
        ("", "wiki", 80, False),
        ("wiki:port", "wiki", 80, False),
    ],
)
def test_an_entry_allows_its_own_host_and_port_only(entry, host, port, allowed):
    assert is_allowed(host, port, [entry]) is allowed


@pytest.mark.parametrize(
    "url",
    [
        *("", "example.com", "file:///notes.txt", "ftp://example.com", "http://", "http://a b/", "http://a..b/"),
        *("http://example.com:0", "http://example.com:99999", "http://[::1", "https://lan:secret@example.com"),
        *("http://example.com/\0", "http://example.com/\ud800", "http://example.com/" + "a" * 9_000),
    ],
    ids=lambda url: ascii(url[:30]),
)
def test_a_malformed_url_is_refused(url):
    with pytest.raises(OutboundError) as refusal:
        check_url(url)
    assert refusal.value.code == "invalid_url"


@pytest.mark.parametrize(
    "host", ["localhost", "LOCALHOST.", "app.localhost", "10.0.0.1", "2130706433", "0x7f.1", "127.1", "[::ffff:7f00:1]"]
)
def test_a_plainly_private_url_is_refused_unless_allowed(host):
    with pytest.raises(OutboundError, match="ROLLBOOK_ALLOWED_PRIVATE_HOSTS") as refusal:
        check_url(f"http://{host}/")
    assert refusal.value.code == "private_address"
    assert check_url(f"http://{host}/", allowed_hosts=[host])


def test_a_good_url_comes_back_normalised():
    assert check_url(" HTTPS://Example.com/giá ") == "https://example.com/gi%C3%A1"
