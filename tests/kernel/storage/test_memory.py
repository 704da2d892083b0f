import os
import sys

import pytest

from minidb.kernel.errors import SqlError
from minidb.kernel.platform.memory import machine_memory
from minidb.kernel.storage.memory import SharedMemory


def test_a_second_mapping_sees_the_same_bytes():
    memory = SharedMemory()
    block = memory.allocate(5)
    block.data[:] = list(b"hello")
    assert SharedMemory(os.dup(memory.arena.handle)).read(block.address, 5) == b"hello"


def test_a_block_lives_as_long_as_any_view_of_it():
    memory = SharedMemory()
    address, data = memory.allocate(10_000)
    view = data[100:200].view("u4")
    del data
    assert memory.allocate(10_000).address != address
    del view
    assert memory.allocated == 0
    assert memory.allocate(10_000).address == address


@pytest.mark.skipif(sys.platform == "win32", reason="its arena is not a file")
def test_freed_memory_goes_back_to_the_system():
    memory = SharedMemory()
    block = memory.allocate(2**22)
    block.data[:] = 1
    assert os.fstat(memory.arena.handle).st_blocks * 512 >= 2**22
    del block
    assert os.fstat(memory.arena.handle).st_blocks == 0


def test_running_out_is_a_sql_error():
    memory = SharedMemory(limit=2**22 // 3 + 1)
    kept = memory.allocate(2**20)
    with pytest.raises(SqlError) as caught:
        memory.allocate(1)
    assert caught.value.state == "53200"
    assert len(kept.data) == 2**20


@pytest.mark.parametrize(
    ("line", "file"), [("0::/class/ada", "class/memory.max"), ("4:memory:/ada", "memory/memory.limit_in_bytes")]
)
def test_a_control_group_limits_the_machine(tmp_path, line, file):
    files = {"proc/self/cgroup": line, f"sys/fs/cgroup/{file}": "1000000", "sys/fs/cgroup/class/ada/memory.max": "max"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert machine_memory(tmp_path) == 1000000
