from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def proxy_for(address: str) -> str | None:
    """The one that this process's environment gives."""
    url = urlsplit(address)
    return None if url.hostname in LOOPBACK or proxy_bypass(url.netloc) else getproxies().get(url.scheme)
