"""Limits how many requests one person makes in a minute."""

import threading
import time
from collections import Counter
from collections.abc import Hashable


class RateLimit:
    def __init__(self, most: int) -> None:
        self.most = most
        self._counts: Counter[Hashable] = Counter()
        self._since, self._lock = time.monotonic(), threading.Lock()

    def allows(self, who: Hashable) -> bool:
        with self._lock:
            if (now := time.monotonic()) - self._since >= 60:
                self._counts, self._since = Counter(), now
            self._counts[who] += 1
            return self._counts[who] <= self.most
