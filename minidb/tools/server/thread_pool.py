"""A thread pool, in which one thread answers the short requests of all the busy connections.

Python runs one thread at a time. If each of thirty busy connections worked on its own thread, the system would put
threads to sleep and wake them several times for each request, and that takes about as long as the request does.

So a connection whose request arrives while another is being answered *joins* the pool, and its own thread sleeps. The
pool follows the pattern called leader/followers. The *leader* waits on the sockets of all the members, and answers one
request after another. If a request waits for something, or takes longer than `TURN_SECONDS`, a *follower* takes over
as leader. The old leader finishes that request beside it, and then becomes a follower. A change of leader is
slow, so `postponing` avoids it for most waits for a lock.

The leader works in rounds. It receives every request that has arrived, then answers them all, and then sends the
answers. Each kind of work finds its code still in the processor's cache. Sending also wakes the client's process, and
one waking then serves for all the connections that the process has.

A connection goes back to its own thread when it has been quiet for a while, or when it ends. If it is the only busy
one, its thread *spins* for a moment before it sleeps, because a waking takes a quarter of a short request's time.
The pool is only for speed, and nothing is safe because of it.
"""

import socket
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from selectors import EVENT_READ
from threading import Lock, Thread
from time import monotonic

from minidb.kernel.errors import SqlError
from minidb.kernel.platform.sockets import Selector
from minidb.kernel.server.client_socket import RECEIVE_BYTES, ClientSocket
from minidb.kernel.transactions.locks import Signal
from minidb.tools.server.postponing import Postponed, postpone

TURN_SECONDS = 0.01
QUIET_SECONDS = 0.05
LISTEN_SECONDS = 0.001  # how long the leader waits on the sockets before it looks for new members
SPIN_SECONDS = 0.0002


class PooledSocket(ClientSocket):
    """The socket of a client whose requests may be answered by the pool."""

    def __init__(self, connection: socket.socket, pool: "ThreadPool") -> None:
        super().__init__(connection)
        self._pool = pool
        self.received = b""  # the start of a request that has not been answered yet
        self._postponed: Postponed | None = None  # set from when that request is postponed until it is answered
        self._is_canceled = False
        self._failure: BaseException | None = None
        self.goes_on = True
        self._selector = Selector()
        self._selector.register(connection, EVENT_READ)
        self._is_prompt = False  # whether the client's last request came within `SPIN_SECONDS` of its last answer

    def serve(self, answer: Callable[[], bool]) -> None:
        self._answer = answer
        self.flush()
        self.goes_on = answer()  # the first request may have come together with the login
        while self.goes_on:
            self.flush()
            self.received = self._next_request()
            if self._pool.is_busy:
                self._pool.lend(self)
            if self.received:
                self._pool.working_alone.add(self)
                self.take_turn()
                self._pool.working_alone.discard(self)
        if self._failure:
            raise self._failure

    def _next_request(self) -> bytes:
        """Wait for a request. Spin first, if one is likely to come at once and no other connection is busy."""
        stop_spinning = monotonic() + SPIN_SECONDS
        if self._is_prompt and not self._pool.is_busy:
            while not self._selector.select(0) and monotonic() < stop_spinning:
                pass
        data = super().receive()
        self._is_prompt = monotonic() < stop_spinning
        return data

    def take_turn(self) -> None:
        """Send the last answer if it is still here, or else answer the next request.

        This may run on any thread. An error ends the connection, so it is kept for the connection's own thread.
        """
        try:
            if self.unsent and not self.received:
                self.flush()
            else:
                # A session forgets a cancel when a statement starts, but a postponed one must still hear of it.
                self._is_canceled = bool(self._postponed and self.session and self.session.interrupts.canceled)
                self.received = self.received or super().receive()
                self.goes_on = self._answer()
                self.received, self._postponed = b"", None
        except Postponed as postponed:
            self.received, self._postponed = postponed.request, postponed.with_traceback(None)
        except BaseException as failure:
            self.received, self.goes_on, self._failure = b"", False, failure

    def read_ahead(self) -> None:
        """Take what has arrived on a socket that is readable. The turn will find any error, or the end, again."""
        try:
            self.check()
            self.received = self.socket.recv(RECEIVE_BYTES)
        except (OSError, SqlError):
            self.received = b""

    def has_work(self) -> bool:
        """Return whether it needs a turn, even if nothing more arrives."""
        return self._postponed.is_due() if self._postponed else bool(self.received or self.unsent)

    def receive(self, in_statement: bool = False) -> bytes:
        if self.received:
            data, self.received = self.received, b""
            return data
        self.end_turn()
        return super().receive(in_statement)

    def on_wait(self) -> None:
        """The request is about to wait for a lock."""
        assert self.session is not None
        if self._is_canceled:
            self._is_canceled = False
            self.session.cancel()
        elif self._pool.is_answering(self):
            postpone(self.session, self._postponed)
        self.end_turn()

    def end_turn(self) -> None:
        """The request is about to wait, so the other connections must not wait for it."""
        self._pool.end_turn(self)


class ThreadPool:
    def __init__(self) -> None:
        self.working_alone: set[PooledSocket] = set()
        """The connections that are answering a request on their own threads."""
        self.members: dict[PooledSocket, Signal] = {}
        """The connections in the pool. The own thread of each sleeps until its signal is set."""
        self._joining: deque[PooledSocket] = deque()
        self._mutex = Lock()  # it guards `members`, `_followers` and `_turn`
        self._followers = 0
        self._turn: tuple[PooledSocket, float] | None = None  # whose request the leader is answering, and since when
        self._leading = Lock()  # the leader holds this
        self._watching = Lock()  # the first follower holds this, and the others sleep

        # Only the leader uses these.
        self._selector = Selector()
        self._ready: deque[PooledSocket] = deque()
        self._last_heard: dict[PooledSocket, float] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self.members or self.working_alone)

    def lend(self, peer: PooledSocket) -> None:
        """Let the pool answer this connection's requests, and sleep until it gives the connection back."""
        given_back = Signal()
        with self._mutex:
            if not self._has_follower():
                return
            self._join(peer, given_back)
        given_back.wait()

    def _join(self, peer: PooledSocket, given_back: Signal) -> None:
        self.members[peer] = given_back
        self._joining.append(peer)

    def is_answering(self, peer: PooledSocket) -> bool:
        turn = self._turn
        return turn is not None and turn[0] is peer

    def end_turn(self, peer: PooledSocket) -> None:
        """If the leader is answering this connection, let a follower take over."""
        with self._mutex:
            if self.is_answering(peer):
                self._turn = None
                self._stop_listening_to(peer)
                del self.members[peer]
                self._leading.release()

    def _has_follower(self) -> bool:
        """Start one if there is none. The system may have no thread to spare."""
        if not self._followers:
            with suppress(RuntimeError, MemoryError):
                Thread(target=self._work, name="minidb pool", daemon=True).start()
                self._followers = 1
        return self._followers > 0

    def _work(self) -> None:
        """The life of one thread. It ends when the pool has no members."""
        while True:
            self._follow()
            with self._mutex:
                self._followers -= 1
                if self.members and not self._has_follower():  # nobody could take over from a slow request
                    self._joining.clear()
                    self._ready.clear()
                    for peer in list(self.members):
                        self._give_back(peer)
                if not self.members:
                    self._leading.release()
                    return
            self._lead()
            with self._mutex:
                self._followers += 1

    def _follow(self) -> None:
        """Watch the leader, and return when this thread has taken its place."""
        with self._watching:
            while not self._leading.acquire(timeout=TURN_SECONDS):
                turn = self._turn
                if turn and monotonic() > turn[1] + TURN_SECONDS:
                    self.end_turn(turn[0])

    def _lead(self) -> None:
        """Answer requests, until a follower has taken over or no members are left."""
        while self.members:
            if not self._ready:
                self._listen()
                continue
            peer = self._ready.popleft()
            given_back = self.members[peer]
            self._last_heard[peer] = now = monotonic()
            self._turn = turn = peer, now
            peer.take_turn()
            with self._mutex:
                if self._turn is not turn:  # a follower has taken over
                    if peer.goes_on and self.members:
                        self._join(peer, given_back)
                    else:
                        given_back.set()
                    return
                self._turn = None
                if not peer.goes_on:
                    self._give_back(peer)
                elif peer.unsent and not peer.received:
                    self._ready.append(peer)
        self._leading.release()

    def _listen(self) -> None:
        """Find the members that have sent a request, and give back those that have gone quiet."""
        now = monotonic()
        while self._joining:
            peer = self._joining.popleft()
            self._selector.register(peer.socket, EVENT_READ, peer)
            self._last_heard[peer] = now
        self._ready += filter(PooledSocket.has_work, self._last_heard)
        if self._last_heard:
            readable = [key.data for key, _ in self._selector.select(0 if self._ready else LISTEN_SECONDS)]
            for peer in readable:
                if not (peer.received or peer.unsent):
                    peer.read_ahead()
                    self._ready.append(peer)
        for peer in [peer for peer, heard in self._last_heard.items() if now > heard + QUIET_SECONDS]:
            if peer not in self._ready:
                with self._mutex:
                    self._give_back(peer)

    def _give_back(self, peer: PooledSocket) -> None:
        self._stop_listening_to(peer)
        self.members.pop(peer).set()

    def _stop_listening_to(self, peer: PooledSocket) -> None:
        if self._last_heard.pop(peer, None) is not None:
            self._selector.unregister(peer.socket)
