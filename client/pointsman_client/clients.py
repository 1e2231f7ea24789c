"""The two clients differ only in how they wait."""

import asyncio
import ssl
import threading
from concurrent.futures import Future
from dataclasses import asdict
from typing import Any, Self, Unpack
from urllib.parse import quote

from pointsman_client.courier import Courier
from pointsman_client.shapes import Answer, Decision, Question, Usage, read_answer
from pointsman_client.wire import Wire

REPORT_SECONDS = 10  # a report that is slow goes on for this long after the agent has stopped waiting

Subject = Decision | Answer | str | None


class Base:
    def __init__(
        self, url: str, key: str, *, timeout: float = 0.5, ssl_context: ssl.SSLContext | None = None
    ) -> None:
        """`timeout` is the longest that any method waits, in seconds. Bad settings raise `ValueError`."""
        if not 0 < timeout <= threading.TIMEOUT_MAX:
            raise ValueError("The time-out must be a positive number of seconds.")
        self._timeout, self._wire = timeout, Wire(url, key, ssl_context)
        # Apart, so that a backlog of reports leaves room for questions.
        self._questions = Courier(self._wire, "Pointsman gave no decision, so the agent keeps its own model")
        self._reports = Courier(self._wire, "An outcome could not be reported to Pointsman")

    def close(self) -> None:
        """Closes the idle connections. The client can still be used."""
        self._wire.close()

    def _ask(self, question: Question) -> Future[Answer | None]:
        body = {**question, "brief": True}
        return self._questions.send(lambda: ("/api/v1/routing/choose", body), read_answer, self._timeout)

    def _report(
        self, subject: Decision | Answer | str, passed: bool | None, usage: Usage | None, model: str | None
    ) -> Future[bool | None]:
        def write() -> tuple[str, dict[str, Any]]:
            decision_id = quote(subject if isinstance(subject, str) else subject.id, safe="")
            counts = usage and {name: count for name, count in asdict(usage).items() if count is not None}
            body = {"passed": passed, "usage": counts, "model": model}
            return f"/api/v1/routing/decisions/{decision_id}/outcome", body

        return self._reports.send(write, lambda taken: bool(taken["id"]), max(self._timeout, REPORT_SECONDS))


class Client(Base):
    """Make one, and share it between threads. No method raises."""

    def choose(self, **question: Unpack[Question]) -> Decision | None:
        """The model to call, or None if the agent should keep its own."""
        answer = self.ask(**question)
        return answer.decision if answer else None

    def ask(self, **question: Unpack[Question]) -> Answer | None:
        """As `choose`, but with something to report on even when the agent keeps its own model."""
        return self._wait(self._ask(question))

    def report(
        self, on: Subject, *, passed: bool | None = None, usage: Usage | None = None, model: str | None = None
    ) -> bool:
        """Whether the router took it in time. It is safe to send again. With None, nothing is sent."""
        return on is not None and bool(self._wait(self._report(on, passed, usage, model)))

    def _wait[T](self, future: Future[T | None]) -> T | None:
        try:
            return future.result(self._timeout)
        except TimeoutError:
            return None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(Base):
    """`Client` for asyncio. It is tied to no event loop, and only cancellation comes out of its methods."""

    async def choose(self, **question: Unpack[Question]) -> Decision | None:
        """The model to call, or None if the agent should keep its own."""
        answer = await self.ask(**question)
        return answer.decision if answer else None

    async def ask(self, **question: Unpack[Question]) -> Answer | None:
        """As `choose`, but with something to report on even when the agent keeps its own model."""
        return await self._wait(self._ask(question))

    async def report(
        self, on: Subject, *, passed: bool | None = None, usage: Usage | None = None, model: str | None = None
    ) -> bool:
        """Whether the router took it in time. It is safe to send again. With None, nothing is sent."""
        return on is not None and bool(await self._wait(self._report(on, passed, usage, model)))

    async def _wait[T](self, future: Future[T | None]) -> T | None:
        try:
            return await asyncio.wait_for(asyncio.wrap_future(future), self._timeout)
        except TimeoutError:
            return None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
