"""Loopback ports for the servers that tests start."""

import secrets
import socket

# Below the range that the kernel gives to outgoing connections, one of which could take a stopped server's port.
PORTS = range(20000, 32000)


def free_port():
    while True:
        port = secrets.choice(PORTS)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port
