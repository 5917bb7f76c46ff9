"""Redis."""

import functools
import os

from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry


@functools.cache
def cache() -> Redis:
    """The client. It reconnects, but does not repeat a command whose reply was lost."""
    return Redis.from_url(os.environ["CACHE_URL"], retry=Retry(NoBackoff(), 0), socket_timeout=30)
