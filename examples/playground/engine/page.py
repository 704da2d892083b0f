"""The page, as Python sees it. src/workers/python.ts is the real one, and src/protocol.ts lists the messages."""

import json
from typing import Protocol

import attrs


class Page(Protocol):
    can_interrupt: bool
    """Whether the page can be heard while a statement runs. That needs memory which it shares with the worker."""

    def send(self, message: str) -> None: ...

    def receive(self, seconds: float) -> str | None:
        """Wait for a request, and return None if none comes in time."""

    def is_stopping(self, session: str) -> bool:
        """Return whether the user has pressed this session's Stop button."""


def tell(page: Page, event: str, **contents: object) -> None:
    page.send(json.dumps({"event": event, **contents}, default=attrs.asdict))
