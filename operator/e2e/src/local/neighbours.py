"""Runs a command beside mock servers, and writes which of them it has reached to `reached`.

    neighbours.py [--user] [--forbid namespaces|container] COMMAND...

It must be root, in network and mount namespaces of its own.
"""

import argparse
import ctypes
import os
import platform
import select
import socket
import struct
import subprocess
import tempfile
from pathlib import Path

TCP_PORTS = [3128, 4222, 5432, 5433, 5672, 8080, 8081, 8082, 8083, 8084]
UDP_PORTS = [53, 9999]
NOBODY = 65534
UNSHARE, MOUNT = {"x86_64": (272, 165), "aarch64": (97, 40)}[platform.machine()]
PIDFD_GETFD = 438
# Ubuntu lets a user make namespaces, and not set them up. Docker forbids more.
FORBIDDEN = {None: [], "namespaces": [MOUNT], "container": [UNSHARE, PIDFD_GETFD]}


def listen() -> list[socket.socket]:
    servers = [socket.create_server(("", port)) for port in TCP_PORTS]
    for port in UDP_PORTS:
        servers.append(socket.socket(type=socket.SOCK_DGRAM))
        servers[-1].bind(("", port))
    Path("neighbour.sock").unlink(missing_ok=True)
    servers.append(socket.socket(socket.AF_UNIX))
    servers[-1].bind("neighbour.sock")
    servers[-1].listen()
    os.chmod("neighbour.sock", 0o777)
    return servers


def open_home() -> None:
    """The tools are below root's home, which others may not enter."""
    home, scratch = Path.home(), Path(tempfile.mkdtemp(dir="."))
    subprocess.run(["mount", "-t", "tmpfs", "none", scratch], check=True)
    for folder in "upper", "work":
        (scratch / folder).mkdir(0o755)
    layers = f"lowerdir={home},upperdir={scratch}/upper,workdir={scratch}/work"
    subprocess.run(["mount", "-t", "overlay", "-o", layers, "none", home], check=True)


def forbid(calls: list[int]) -> None:
    """Has the kernel refuse these calls with EPERM."""
    steps = [(0x20, 0, 0, 0)]
    for call in calls:
        steps += [(0x15, 0, 1, call), (0x06, 0, 0, 0x50001)]
    steps.append((0x06, 0, 0, 0x7FFF0000))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    if ctypes.CDLL(None).prctl(22, 2, program, 0, 0) != 0:
        raise OSError("cannot install the filter")


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--user", action="store_const", const=NOBODY)
    parser.add_argument("--forbid")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["ip", "address", "replace", "10.9.9.9/32", "dev", "lo"], check=True)
    Path("resolv.conf").write_text("nameserver 10.9.9.9\nsearch corp.test\noptions timeout:1\n")
    subprocess.run(["mount", "--bind", "resolv.conf", "/etc/resolv.conf"], check=True)
    servers, reached = listen(), set()
    if options.user:
        subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", "."], check=True)
        open_home()
    forbid(FORBIDDEN[options.forbid])
    groups: list[int] | None = [] if options.user else None
    with subprocess.Popen(
        options.command, user=options.user, group=options.user, extra_groups=groups
    ) as command:
        end = os.pidfd_open(command.pid)
        files = [end, *(server.fileno() for server in servers)]
        while (waiting := select.select(files, [], [])[0]) != [end]:
            for server in (one for one in servers if one.fileno() in waiting):
                if server.type == socket.SOCK_DGRAM:
                    reached.add(f"{server.getsockname()} with {server.recv(100)!r}")
                else:
                    reached.add(str(server.getsockname()))
                    server.accept()[0].close()
    Path("reached").write_text("\n".join(sorted(reached)))
    return command.returncode


raise SystemExit(main())
