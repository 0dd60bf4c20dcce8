"""Runs the application in Waitress, with the judging queue beside it."""

import logging
import signal
import socket
import sys
import time
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock, Timeout
from waitress import create_server
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

from gabarito.errors import InputError
from gabarito.grader.course.cores import cores
from gabarito.grader.desk.desk import Desk
from gabarito.grader.desk.links import Holder, Role
from gabarito.grader.desk.queue import Queue
from gabarito.grader.lti.courier import CourierProcess
from gabarito.grader.run.cluster import connect
from gabarito.grader.web.app import MOST_BYTES, create_app
from gabarito.grader.web.visit import ARRIVAL

_CONNECTIONS = 2000
_THREADS = 6


class _TimedParser(HTTPRequestParser):  # type: ignore[misc]
    """Notes when a request's last byte came, so that waiting for a thread makes nobody late."""

    def received(self, data: bytes) -> int:
        consumed: int = super().received(data)
        if self.completed:
            self.headers[ARRIVAL] = repr(time.time())
        return consumed


class _TimedChannel(HTTPChannel):  # type: ignore[misc]
    parser_class = _TimedParser

    def writable(self) -> bool:
        # While a thread is writing the reply, Waitress's loop would spin, and keep that thread from running.
        return bool(super().writable()) and (not self.requests or self.total_outbufs_len > 2**16)


class Server:
    """It listens from the moment that it is made, and answers once `run` is called."""

    def __init__(
        self,
        root: Path,
        host: str = "127.0.0.1",
        port: int = 8000,
        url: str | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        url = url and _checked_url(url)
        self._desk = desk = Desk(root)
        self._only_one = FileLock(desk.store.folder / "running.lock")
        try:
            self._only_one.acquire(blocking=False)
        except Timeout:
            raise InputError(f"{root}: another `gabarito serve` is running for this course.") from None
        if scheduler:
            connect(scheduler).close()
        listener = _listen(host, port)
        address, port = listener.getsockname()[:2]
        name = socket.gethostname() if ip_address(address).is_unspecified else f"[{host}]" if ":" in host else host
        self.url = url or f"http://{name}:{port}"
        desk.store.set_setting("url", self.url)
        self.warnings = list(desk.live.view().problems)
        if not self.url.startswith("https:") and not ip_address(address).is_loopback:
            self.warnings.append("without HTTPS, anybody on the network can read links and work. See docs/server.md.")
        self._queue = Queue(desk, jobs or cores(), scheduler)
        self._courier = CourierProcess(desk)
        self._http = create_server(
            create_app(desk, self._queue, self.url),
            sockets=[listener],
            threads=_THREADS,
            backlog=_CONNECTIONS,
            connection_limit=_connection_limit(),
            asyncore_use_poll=True,
            recv_bytes=2**17,
            channel_timeout=60,
            # Up to here, the application refuses a large upload in the student's language.
            max_request_body_size=3 * MOST_BYTES,
            ident="Gabarito",
        )
        self._http.channel_class = _TimedChannel

    def link(self, role: Role, student: str = "") -> str:
        links = self._desk.links
        return links.address(links.token(links.of_student(student) if student else Holder(role, role)))

    def run(self) -> None:
        """Serves until Ctrl-C or SIGTERM."""
        logging.basicConfig(format="%(asctime)s %(message)s")
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        try:
            self._queue.start()
            self._courier.start()
            self._http.run()
        finally:
            self._courier.stop()
            self._queue.stop()
            self._only_one.release()


def _checked_url(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and not (parts.path.strip("/") or parts.query):
            return f"{parts.scheme}://{parts.netloc}"
    raise InputError(f"--url {url}: give an address with no path, such as https://ml.example.edu.")


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}. Try another --port or --host.") from None


def _connection_limit() -> int:
    """A connection needs a file for its socket, and may need two more for its buffers."""
    if sys.platform == "win32":
        return 500
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 3 * _CONNECTIONS + 200
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard))
    soft = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return _CONNECTIONS if soft < 0 else max(min(_CONNECTIONS, (soft - 200) // 3), 20)
