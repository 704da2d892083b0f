"""A disk in memory that keeps only the promises of durability/disk.py, and can fail or lose power at any call."""

import errno
import os
from contextlib import closing

from minidb.features.durability.database import DurableDatabase
from minidb.features.python_values import python_rows
from minidb.kernel.session.session import Session

PATH = os.path.abspath("/simulated/school.db")
LOG = PATH + "-wal"
SECTOR = 16
"""Much smaller than a real one, so that even a short record is torn."""


class Inode:
    def __init__(self, data=b""):
        self.cached = bytearray(data)
        self.stored = bytearray(data)
        self.unsynced = []


def put(content, position, data):
    content.extend(bytes(max(position - len(content), 0)))
    content[position : position + len(data)] = data


class SimulatedDisk:
    """Each write, sync, creation, rename and removal is a step. At `fault_at` one of these things happens.

    error   The call fails, after doing a part of its work. A failed sync drops the writes, as Linux does.
    full    The same, and from then on no file can grow.
    crash   This call and all later ones fail, as if the process had died in it.
    """

    def __init__(self, files=(), fault_at=None, fault="crash"):
        self.names = {path: Inode(data) for path, data in dict(files).items()}
        self.stored_names = dict(self.names)
        self.unsynced_names = []
        self.steps = []
        self.growing_steps = []
        self.fault_at, self.fault = fault_at, fault
        self.before_step = lambda kind: None

    @property
    def has_failed(self):
        return self.fault_at is not None and len(self.steps) > self.fault_at

    def step(self, kind, part_of_the_work=lambda: None, grows=False):
        self.before_step(kind)
        if self.has_failed and (self.fault == "crash" or (self.fault == "full" and grows)):
            raise self._error()
        self.growing_steps += [len(self.steps)] * grows
        self.steps.append(kind)
        if len(self.steps) - 1 == self.fault_at and (self.fault != "full" or grows):
            part_of_the_work()
            raise self._error()

    def _error(self):
        number = errno.ENOSPC if self.fault == "full" else errno.EIO
        return OSError(number, os.strerror(number))

    def files(self):
        return {path: bytes(inode.cached) for path, inode in self.names.items()}

    def restart(self, fault_at=None, fault="crash"):
        """The process is gone, but the system and its cache are still there."""
        self.steps, self.fault_at, self.fault = [], fault_at, fault
        return self

    def after_power_cut(self, dice, chance=None):
        """Return the files that are left. Each unsynced write is lost, torn or whole, whatever befell those before."""
        chance = dice.choice([0, 0.5, 0.9, 1]) if chance is None else chance
        names = dict(self.stored_names)
        for change in self.unsynced_names:
            if dice.random() < chance:
                names |= change
        files = {}
        for path, inode in names.items():
            if inode:
                content = bytearray(inode.stored)
                for position, data in inode.unsynced:
                    size = max(SECTOR, len(data) // 64) if dice.random() < 0.5 else max(len(data), 1)
                    for start in range(0, len(data), size):
                        if dice.random() < chance:
                            put(content, position + start, data[start : start + size])
                files[path] = bytes(content)
        return files

    def _change_names(self, change):
        self.names = {path: inode for path, inode in (self.names | change).items() if inode}
        self.unsynced_names.append(change)

    # What the feature calls

    def exists(self, path):
        return path in self.names

    def open(self, path):
        return SimulatedFile(self, self.names[path]) if self.exists(path) else self.create(path, None)

    def create(self, path, model):
        assert not self.exists(path)
        self.step("create", grows=True)
        self._change_names({path: Inode()})
        return self.open(path)

    def rename(self, old, new):
        self.step("rename")
        self._change_names({old: None, new: self.names[old]})

    def remove(self, path):
        if self.exists(path):
            self.step("remove")
            self._change_names({path: None})

    def sync_folder(self, path):
        self.step("sync folder")
        self.stored_names, self.unsynced_names = dict(self.names), []


class SimulatedFile:
    is_writable = True

    def __init__(self, disk, inode):
        self.disk, self.inode = disk, inode

    def size(self):
        return len(self.inode.cached)

    def read(self, position, size):
        assert position >= 0 and size >= 0
        return bytes(self.inode.cached[position : position + size])

    def write(self, position, data):
        grows = position + len(data) > self.size()
        self.disk.step("write", lambda: self._write(position, data[: len(data) // 2]), grows)
        self._write(position, data)

    def _write(self, position, data):
        put(self.inode.cached, position, data)
        self.inode.unsynced.append((position, data))

    def sync(self):
        writes = self.inode.unsynced.copy()  # what is written during a sync is not covered by it
        self.disk.step("sync", self.inode.unsynced.clear if self.disk.fault == "error" else lambda: None)
        for position, data in writes:
            put(self.inode.stored, position, data)
        del self.inode.unsynced[: len(writes)]

    def lock(self, replaced=None):
        return True

    def is_at(self, path):
        return self.disk.names.get(path) is self.inode

    def close(self, keep_lock=False):
        self.inode = None


def open_on(disk):
    return DurableDatabase(PATH, disk=disk)


def run(session, sql):
    """Return the rows of the last statement."""
    rows = []
    for result in session.run(sql):
        rows = [row for batch in result for row in python_rows(batch)]
    return rows


def query(database, sql, **options):
    with closing(Session(database, **options)) as session:
        return run(session, sql)
