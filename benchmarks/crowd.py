"""Simulated raters who speak HTTP, with as little work of their own as can be.

The client shares the machine with the server, so it uses bare sockets and no HTTP library.
"""

import asyncio
import json
import random
import re
import time
from dataclasses import dataclass, field
from urllib.parse import urlencode


class Connection:
    def __init__(self, port: int) -> None:
        self.port = port
        self.headers: dict[str, str] = {}
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def send(self, method: str, path: str, body: dict | str = "", **extra: str):
        """Returns the status, the headers as text, and the body."""
        kind = "json" if isinstance(body, dict) else "x-www-form-urlencoded"
        data = (json.dumps(body) if isinstance(body, dict) else body).encode()
        headers = {"Host": f"127.0.0.1:{self.port}", **self.headers, **extra}
        headers |= {"Content-Type": f"application/{kind}", "Content-Length": len(data)}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self._streams = self._streams or await asyncio.open_connection("127.0.0.1", self.port)
        reader, writer = self._streams
        writer.write(f"{method} {path} HTTP/1.1\r\n{lines}\r\n".encode() + data)
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        length = re.search(r"content-length: (\d+)", head, re.IGNORECASE)
        content = await reader.readexactly(int(length[1])) if length else b""
        if "connection: close" in head.lower():
            self.close()
        if (status := int(head.split()[1])) >= 400:
            raise RuntimeError(f"{method} {path} gave {status}: {content[:200]!r}")
        return status, head, content

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()
        self._streams = None


class AgeLensRater:
    """Uses the route of the rating page."""

    def __init__(self, port: int, code: str, *, with_images: bool = False) -> None:
        self.http, self.code, self.with_images = Connection(port), code, with_images

    async def join(self) -> None:
        _, _, joined = await self.http.send("POST", f"/api/v1/join/{self.code}", {})
        self.http.headers["Authorization"] = f"Bearer {json.loads(joined)['token']}"
        self.trial = json.loads((await self.http.send("GET", "/api/v1/trial"))[2])

    async def cycle(self) -> bool:
        """Save a rating and learn the next face. False when there is none."""
        guess = {"age": self.guess(), "response_ms": 2500}
        status, _, body = await self.http.send("POST", f"/api/v1/trial/{self.trial['id']}", guess)
        if status == 204:
            return False
        self.trial = json.loads(body)
        if self.with_images:
            await self.http.send("GET", [self.trial, *self.trial["upcoming"]][-1]["image_url"])
        return True

    def guess(self) -> int:
        return random.randint(20, 60)


class PotatoRater:
    """Makes the three requests that Potato's own page makes."""

    def __init__(self, port: int) -> None:
        self.http = Connection(port)

    async def join(self) -> None:
        form = {"action": "signup", "email": f"rater{id(self)}", "pass": "benchmark-only"}
        _, head, _ = await self.http.send("POST", "/register", urlencode(form))
        self.http.headers["Cookie"] = "; ".join(re.findall(r"(?i)set-cookie: ([^;]+)", head))
        if not await self._load():
            raise RuntimeError("Potato offered no item")

    async def cycle(self) -> bool:
        annotations = {"annotations": {"age:number": "34"}, "span_annotations": []}
        await self.http.send("POST", "/updateinstance", {"instance_id": self.item, **annotations})
        move = {"action": "next_instance", "instance_id": self.item}
        await self.http.send("POST", "/annotate", move, **{"X-Potato-Navigation": "1"})
        return await self._load()

    async def _load(self) -> bool:
        _, _, page = await self.http.send("GET", "/annotate")
        tag = re.search(rb'<input[^>]*id="instance_id"[^>]*>', page)
        self.item = tag and re.search(rb'value="([^"]*)"', tag[0])[1].decode()
        return bool(self.item)


@dataclass
class Timings:
    seconds: float = 0.0
    cycles: list[float] = field(default_factory=list)

    @property
    def rate(self) -> float:
        return len(self.cycles) / self.seconds

    def quantile_ms(self, fraction: float) -> float:
        return 1000 * sorted(self.cycles)[int(fraction * (len(self.cycles) - 1))]


async def _drive(raters: list, most_cycles: int, seconds: float, pause: float) -> Timings:
    for rater in raters:
        await rater.join()
    timings, started = Timings(), time.perf_counter()

    async def work(rater) -> None:
        await asyncio.sleep(random.random() * pause)
        more = True
        while (
            more and len(timings.cycles) < most_cycles and time.perf_counter() < started + seconds
        ):
            began = time.perf_counter()
            more = await rater.cycle()
            timings.cycles.append(time.perf_counter() - began)
            if pause:
                await asyncio.sleep(pause)
        rater.http.close()

    await asyncio.gather(*map(work, raters))
    timings.seconds = time.perf_counter() - started
    return timings


def drive(raters: list, *, most_cycles: int, seconds: float, pause: float = 0.0) -> Timings:
    """All raters at once, until either bound. Any refused request ends the run with an error."""
    return asyncio.run(_drive(raters, most_cycles, seconds, pause))
