"""What a command needs to know about its terminal, its shell and its signals."""

import errno
import shlex
import signal
import sys
from contextlib import suppress

if sys.platform == "win32":
    import ctypes
    import msvcrt
    import subprocess

    from minidb.kernel.platform import win32


def obey_escape_codes() -> None:
    """Windows' older console prints the codes for colours as text, until it is asked to obey them."""
    if sys.platform == "win32":
        for descriptor in 1, 2:
            with suppress(OSError):  # it may be a file or a pipe
                handle, mode = msvcrt.get_osfhandle(descriptor), ctypes.c_ulong()
                win32.GetConsoleMode(handle, ctypes.byref(mode))
                win32.SetConsoleMode(handle, mode.value | win32.ENABLE_VIRTUAL_TERMINAL_PROCESSING)


def command_line(words: list[str]) -> str:
    """Quote a command for the user to paste into their shell."""
    if sys.platform == "win32":
        return subprocess.list2cmdline(words)
    return shlex.join(words)


def is_closed_pipe(error: OSError) -> bool:
    """Whether a write failed because nobody is reading any more."""
    return error.errno == errno.EPIPE or (sys.platform == "win32" and error.errno == errno.EINVAL)


def stop_signals() -> list[signal.Signals]:
    """Windows has SIGBREAK in place of SIGHUP. Under `nohup` that signal is ignored, and it should stay so."""
    hang_ups = [signal.Signals[name] for name in ("SIGHUP", "SIGBREAK") if hasattr(signal, name)]
    return [signal.SIGINT, signal.SIGTERM, *(each for each in hang_ups if signal.getsignal(each) != signal.SIG_IGN)]
