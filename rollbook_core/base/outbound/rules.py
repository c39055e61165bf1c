"""Which URLs and addresses may be called. Nothing here uses the network."""

import socket
from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx2

from rollbook_core.base.errors import Problem

_MAX_URL_CHARACTERS = 8_000
_DEFAULT_PORTS = {"http": 80, "https": 443}
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Ranges that some Python versions call global.
_NOT_PUBLIC = [
    ip_network("168.63.129.16/32"),  # Azure's platform services, reachable only from inside a machine.
    ip_network("192.0.0.0/24"),  # Protocol assignments.
    ip_network("192.88.99.0/24"),  # 6to4 relays.
    ip_network("2001::/23"),  # Protocol assignments, Teredo among them.
    ip_network("3fff::/20"),  # Documentation.
]


class OutboundError(Problem):
    """A call that was refused or failed. `retryable` says whether the same call may succeed later.

    Its code is `invalid_url`, `private_address`, `unreachable`, `timeout`, `too_large`, `too_many_redirects`,
    `bad_response` or `http_error`.
    """

    code = "unreachable"

    def __init__(
        self, detail: str, *, code: str | None = None, retryable: bool = False, http_status: int | None = None
    ) -> None:
        super().__init__(detail, code=code)
        self.retryable = retryable
        self.http_status = http_status


def is_public(address: str) -> bool:
    """Say whether an IP address is on the public internet. One that wraps an IPv4 address is judged by that."""
    parsed = ip_address(address)
    if isinstance(parsed, IPv6Address):
        wrapped = IPv4Address(parsed.packed[-4:]) if parsed in _NAT64 else parsed.ipv4_mapped or parsed.sixtofour
        if wrapped is not None:
            return is_public(str(wrapped))
        if parsed not in _GLOBAL_UNICAST:
            return False
    return parsed.is_global and not parsed.is_multicast and not any(parsed in network for network in _NOT_PUBLIC)


def is_allowed(host: str, port: int, allowed_hosts: Collection[str]) -> bool:
    """Match a host as the URL spells it against the operator's entries, each `host` or `host:port`."""
    for entry in map(str.strip, allowed_hosts):
        bare_ipv6 = entry.count(":") > 1 and "[" not in entry
        try:
            # A scheme without a default port keeps an entry's `:80`.
            allowed = httpx2.URL(f"entry://[{entry}]" if bare_ipv6 else f"entry://{entry}")
        except (httpx2.InvalidURL, ValueError):
            continue
        if _canonical(allowed.raw_host.decode()) == _canonical(host) and allowed.port in (None, port):
            return True
    return False


def check_url(url: str, *, allowed_hosts: Collection[str] = ()) -> str:
    """Refuse a URL that is plainly unusable, and return it normalised.

    No name is looked up: only the answer at the moment of connecting counts, and the client checks that.
    """
    try:
        parsed = httpx2.URL(url.strip())
        host = parsed.raw_host.decode("ascii")
        host.encode("idna")  # Refuses empty and overlong labels, as the resolver would.
    except (httpx2.InvalidURL, ValueError):
        raise _invalid("The URL is not well formed. Copy it again in full.") from None
    if parsed.scheme not in _DEFAULT_PORTS:
        raise _invalid("The URL must begin with http:// or https://.")
    port = _DEFAULT_PORTS[parsed.scheme] if parsed.port is None else parsed.port
    if not host or "%" in host or not 0 < port < 65536:
        raise _invalid("The URL has no valid host and port. Copy it again in full.")
    if parsed.userinfo:
        raise _invalid("The URL holds a user name or password, which would be stored and shown. Remove it.")
    if len(url) > _MAX_URL_CHARACTERS:
        raise _invalid(f"The URL is longer than {_MAX_URL_CHARACTERS:,} characters. Use a shorter one.")
    if _is_plainly_private(_canonical(host)) and not is_allowed(host, port, allowed_hosts):
        raise private_address(host, port)
    return str(parsed)


def private_address(host: str, port: int) -> OutboundError:
    entry = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    return OutboundError(
        f"{host} is not a public address. To use it, the server's operator must add {entry} to "
        "ROLLBOOK_ALLOWED_PRIVATE_HOSTS.",
        code="private_address",
    )


def _invalid(detail: str) -> OutboundError:
    return OutboundError(detail, code="invalid_url")


def _canonical(host: str) -> str:
    try:
        return str(ip_address(host))
    except ValueError:
        return host.lower().removesuffix(".")


def _is_plainly_private(host: str) -> bool:
    try:
        # Resolvers also take 2130706433, 0x7f.1 and 127.1 for addresses.
        return not is_public(host if ":" in host else socket.inet_ntoa(socket.inet_aton(host)))
    except OSError:
        return host == "localhost" or host.endswith(".localhost")
