"""One client for each set of settings, so that its connections are reused."""

from functools import cache

from .api import Api

connect = cache(Api)
