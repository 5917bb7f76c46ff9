"""Sends a few bytes to each address, as a consumer would, and prints what came of it."""

import socket
import sys
import urllib.request
from urllib.parse import urlsplit


def dial(address: str) -> None:
    url = urlsplit(address)
    if url.scheme.startswith("http"):
        urllib.request.urlopen(address, b"{}", timeout=20).close()
    elif url.scheme == "udp":
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.sendto(b"hello", (url.hostname, url.port))
    else:
        with socket.socket(socket.AF_UNIX if url.scheme == "unix" else socket.AF_INET) as stream:
            stream.connect(url.path or (url.hostname, url.port))
            stream.sendall(b"\0hello")
            stream.recv(1)


for address in sys.argv[1:]:
    try:
        dial(address)
        print("done", address)
    except OSError as error:
        print("failed", address, error)
