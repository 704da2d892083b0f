"""A database: all that its sessions share."""

from minidb.catalog.catalog import Catalog
from minidb.executor.parallel.pool import WorkerPool
from minidb.storage.memory import SharedMemory
from minidb.storage.transactions import TransactionManager


class Database:
    def __init__(self) -> None:
        self.memory = SharedMemory()
        self.transactions = TransactionManager()
        self.catalog = Catalog()
        self.workers = WorkerPool(self.memory)

    def close(self) -> None:
        self.workers.close()
