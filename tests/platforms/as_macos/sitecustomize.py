"""With this folder on PYTHONPATH, each Python on Linux runs under macOS's conditions, workers and servers included.

Sockets hold 8 kB, and the calls that only Linux has are gone. macOS's own three calls are answered by their nearest
equivalents, after a check of their arguments against macOS's manual. That tests minidb's side of them, and no more.
"""

import ctypes
import fcntl
import mmap
import os
import select
import socket
import struct

SOCKET_BYTES = 8192
F_FULLFSYNC, F_PUNCHHOLE, TCP_CONNECTION_INFO = 51, 99, 0x106
FALLOC_FL_KEEP_SIZE_AND_PUNCH_HOLE = 3
LINUX_ESTABLISHED, MACOS_ESTABLISHED, MACOS_CLOSE_WAIT = 1, 4, 5

del os.memfd_create, os.fdatasync, mmap.MADV_REMOVE, select.POLLRDHUP, select.epoll, socket.AF_NETLINK
fcntl.F_FULLFSYNC = F_FULLFSYNC
linux_fcntl, linux_socketpair, linux_getsockopt = fcntl.fcntl, socket.socketpair, socket.socket.getsockopt


def macos_fcntl(descriptor, command, *arguments):
    if command == F_FULLFSYNC:
        return os.fsync(descriptor)
    if command == F_PUNCHHOLE:
        flags, reserved, start, length = struct.unpack("IIqq", *arguments)
        assert flags == reserved == start % 4096 == length % 4096 == 0
        place = ctypes.c_int64(start), ctypes.c_int64(length)
        return ctypes.CDLL(None).fallocate(descriptor, FALLOC_FL_KEEP_SIZE_AND_PUNCH_HOLE, *place)
    return linux_fcntl(descriptor, command, *arguments)


def macos_socketpair(*arguments):
    pair = linux_socketpair(*arguments)
    for end in pair:
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SOCKET_BYTES // 2)  # Linux doubles it
    return pair


def macos_getsockopt(connection, level, option, *size):
    if (level, option) != (socket.IPPROTO_TCP, TCP_CONNECTION_INFO):
        return linux_getsockopt(connection, level, option, *size)
    (state,) = linux_getsockopt(connection, level, socket.TCP_INFO, 1)
    return bytes([MACOS_ESTABLISHED if state == LINUX_ESTABLISHED else MACOS_CLOSE_WAIT])


fcntl.fcntl, socket.socketpair, socket.socket.getsockopt = macos_fcntl, macos_socketpair, macos_getsockopt
