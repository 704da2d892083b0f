"""The functions and constants of Windows that Python's library does not offer, under Microsoft's own names."""

import ctypes
import sys
from ctypes import c_size_t, c_uint64
from ctypes.wintypes import BOOL, DWORD, HANDLE, INT, LPCWSTR, LPVOID, SHORT
from typing import Any

assert sys.platform == "win32"

INVALID_HANDLE_VALUE = HANDLE(-1).value
PAGE_READWRITE = 0x4
SEC_RESERVE = 0x4000000
FILE_MAP_WRITE = 0x2
MEM_COMMIT = 0x1000
MEM_RESET = 0x80000
JOB_OBJECT_EXTENDED_LIMIT_INFORMATION = 9
JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE = 0x2000
PROCESS_SET_QUOTA_AND_TERMINATE = 0x101
POLLERR_AND_POLLHUP = 0x3
GENERIC_READ = 0x80000000
GENERIC_WRITE = 0x40000000
FILE_SHARE_READ_WRITE_AND_DELETE = 0x7
CREATE_NEW, OPEN_EXISTING, OPEN_ALWAYS = 1, 3, 4
FILE_ATTRIBUTE_HIDDEN = 0x2
FILE_FLAG_DELETE_ON_CLOSE = 0x4000000
MOVEFILE_REPLACE_EXISTING_AND_WRITE_THROUGH = 0x9
DACL_SECURITY_INFORMATION = 0x4
ERROR_SHARING_VIOLATION = 32
ENABLE_VIRTUAL_TERMINAL_PROCESSING = 0x4


class MemoryStatus(ctypes.Structure):
    """MEMORYSTATUSEX"""

    _fields_ = (("length", DWORD), ("load", DWORD), ("total_physical", c_uint64), ("rest", c_uint64 * 6))


class JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, which has 144 bytes in a 64-bit process"""

    _fields_ = (("times", c_uint64 * 2), ("flags", DWORD), ("rest", c_uint64 * 15))


class PollRequest(ctypes.Structure):
    """WSAPOLLFD"""

    _fields_ = (("socket", HANDLE), ("events", SHORT), ("returned_events", SHORT))


def _declare(name: str, result: Any, *arguments: Any, library: str = "kernel32", failure: object = 0) -> Any:
    """Return a function that raises OSError where the C function returns `failure`."""

    def check(returned: Any, *_: object) -> Any:
        if (returned or 0) == failure:
            raise ctypes.WinError(ctypes.get_last_error())
        return returned

    function = ctypes.WinDLL(library, use_last_error=True)[name]
    function.restype, function.argtypes, function.errcheck = result, arguments, check
    return function


CloseHandle = _declare("CloseHandle", BOOL, HANDLE)

CreateFileMapping = _declare("CreateFileMappingW", HANDLE, HANDLE, LPVOID, DWORD, DWORD, DWORD, LPCWSTR)
MapViewOfFile = _declare("MapViewOfFile", LPVOID, HANDLE, DWORD, DWORD, DWORD, c_size_t)
UnmapViewOfFile = _declare("UnmapViewOfFile", BOOL, LPVOID)
VirtualAlloc = _declare("VirtualAlloc", LPVOID, LPVOID, c_size_t, DWORD, DWORD)
VirtualUnlock = _declare("VirtualUnlock", BOOL, LPVOID, c_size_t, failure=None)
GlobalMemoryStatusEx = _declare("GlobalMemoryStatusEx", BOOL, LPVOID)
GetCurrentThreadStackLimits = _declare("GetCurrentThreadStackLimits", None, LPVOID, LPVOID, failure=None)

CreateJobObject = _declare("CreateJobObjectW", HANDLE, LPVOID, LPCWSTR)
SetInformationJobObject = _declare("SetInformationJobObject", BOOL, HANDLE, INT, LPVOID, DWORD)
OpenProcess = _declare("OpenProcess", HANDLE, DWORD, BOOL, DWORD)
AssignProcessToJobObject = _declare("AssignProcessToJobObject", BOOL, HANDLE, HANDLE)

GetConsoleMode = _declare("GetConsoleMode", BOOL, HANDLE, LPVOID)
SetConsoleMode = _declare("SetConsoleMode", BOOL, HANDLE, DWORD)

WSAPoll = _declare("WSAPoll", INT, LPVOID, DWORD, INT, library="ws2_32", failure=None)

CreateFile = _declare(
    "CreateFileW", HANDLE, LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE, failure=INVALID_HANDLE_VALUE
)
MoveFileEx = _declare("MoveFileExW", BOOL, LPCWSTR, LPCWSTR, DWORD)
GetFileSecurity = _declare("GetFileSecurityW", BOOL, LPCWSTR, DWORD, LPVOID, DWORD, LPVOID, library="advapi32")
SetFileSecurity = _declare("SetFileSecurityW", BOOL, LPCWSTR, DWORD, LPVOID, library="advapi32")
