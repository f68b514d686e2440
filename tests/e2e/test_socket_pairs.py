"""The plugin's socket pairs, on a system whose pairs hold as little as those of macOS."""

import importlib.util
import socket

import pytest

from harness import ROOT

LONGEST_MESSAGE = bytes(128 * 1024)  # that the gateway takes from a command


@pytest.fixture
def channel():
    spec = importlib.util.spec_from_file_location("channel", ROOT / "src/plugin/channel.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def small_pair(monkeypatch):
    """What socket.socketpair() gives from here on."""
    first, second = socket.socketpair()
    with first, second:
        for end in (first, second):
            end.setblocking(False)
            for option in (socket.SO_SNDBUF, socket.SO_RCVBUF):
                end.setsockopt(socket.SOL_SOCKET, option, 8192)
        monkeypatch.setattr(socket, "socketpair", lambda: (first, second))
        yield first, second


def test_each_end_takes_the_longest_message_with_nobody_reading(channel, small_pair):
    assert channel.socket_pair() == small_pair
    for end in small_pair:
        assert end.send(LONGEST_MESSAGE) == len(LONGEST_MESSAGE)
        # On macOS it is the receiver's buffer that holds the bytes.
        assert end.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) >= len(LONGEST_MESSAGE)
