"""Which proxy, if any, the environment names for a server."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit
from urllib.request import getproxies


def proxy_for(url: str) -> str | None:
    """Only the proxy for this one server is looked at, so that no other can stop a run."""
    parts, variables = urlsplit(url), getproxies()
    host, port = (parts.hostname or "").rstrip("."), parts.port
    port = port or (443 if parts.scheme == "https" else 80)
    proxy, address = variables.get(parts.scheme) or variables.get("all"), _address(host)
    if not proxy or host == "localhost" or (address and address.is_loopback):
        return None
    exceptions = variables.get("no", "").lower().replace(",", " ").split()
    if any(_covers(entry, parts.scheme, host, port) for entry in exceptions):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def advice(proxy: str, url: str) -> str:
    """What to say when a server cannot be reached through a proxy. No password is in it."""
    host = urlsplit(url).hostname or ""
    has_ranges = "/" in getproxies().get("no", "").replace("://", "") and not _address(host)
    ranges = " by name, since an address range there covers no name" if has_ranges else ""
    shown = proxy.partition("://")[2].rpartition("@")[2].rstrip("/")
    return f"check the proxy {shown}, or add {host} to NO_PROXY{ranges}"


def _covers(entry: str, scheme: str, host: str, port: int) -> bool:
    """As in curl and Go, a range covers addresses only: a name is never looked up for it."""
    if "://" in entry:
        wanted, _, entry = entry.rstrip("/").partition("://")
        if wanted not in (scheme, "all"):
            return False
    name, colon, number = entry.rpartition(":")
    if colon and number.isdecimal() and (":" not in name or name.endswith("]")):
        if int(number) != port:
            return False
        entry = name
    if entry == "*":
        return True
    if address := _address(host):
        try:
            return address in ip_network(entry.replace("[", "").replace("]", ""), strict=False)
        except ValueError:
            return False
    domain = entry.lstrip("*").rstrip(".")
    return host.endswith(domain) if domain.startswith(".") else f".{host}".endswith(f".{domain}")


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
