"""Starting a worker process, and making sure that it ends when its leader does, even if the leader is killed.

A worker ends by itself when it finds its channel closed. But it may be in the middle of a long call into C, where no
Python code can notice anything. So the system is also asked to kill it.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from multiprocessing import connection
from typing import TypeAlias

Process: TypeAlias = "subprocess.Popen[bytes]"

if sys.platform == "win32":
    import ctypes

    from minidb.kernel.platform import win32

    Connection: TypeAlias = connection.PipeConnection

    def start_worker(command: Sequence[str], environment: Mapping[str, str], handles: Sequence[int]) -> Process:
        """The worker inherits `handles`. It gets no Ctrl-C, because its leader stops it in good order."""
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": list(handles)}),
            creationflags=subprocess.CREATE_NO_WINDOW,
        )
        with suppress(OSError):  # it may have ended already
            handle = win32.OpenProcess(win32.PROCESS_SET_QUOTA_AND_TERMINATE, False, process.pid)
            try:
                win32.AssignProcessToJobObject(_job(), handle)
            finally:
                win32.CloseHandle(handle)
        return process

    @cache
    def _job() -> int:
        """Windows kills the processes of this *job* when its handle is closed, which happens when the leader ends."""
        job: int = win32.CreateJobObject(None, None)
        limits = win32.JobLimits(flags=win32.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
        kind = win32.JOB_OBJECT_EXTENDED_LIMIT_INFORMATION
        win32.SetInformationJobObject(job, kind, ctypes.byref(limits), ctypes.sizeof(limits))
        return job

    def die_with_leader() -> None:
        """The leader has seen to it."""

else:
    import fcntl

    Connection: TypeAlias = connection.Connection

    def start_worker(command: Sequence[str], environment: Mapping[str, str], handles: Sequence[int]) -> Process:
        """The worker inherits `handles`. It gets no Ctrl-C, because its leader stops it in good order."""
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=handles,
            start_new_session=True,
        )
        threading.Thread(target=_kill_if_stopped, args=[process], name="minidb worker", daemon=True).start()
        return process

    def _kill_if_stopped(process: Process) -> None:
        """A leader would wait for ever for a worker that got SIGSTOP. Kill it, so that its leader notices."""
        with suppress(ChildProcessError):
            if os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]):
                process.kill()
                process.wait()

    def die_with_leader() -> None:
        """Standard input is a pipe that the leader never writes to, so ask for a signal when it closes.

        On Linux that signal kills the process. macOS ignores it, and there the worker ends after its call into C.
        """
        signal.signal(signal.SIGIO, signal.SIG_DFL)
        fcntl.fcntl(sys.stdin, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(sys.stdin, fcntl.F_SETFL, os.O_ASYNC)
