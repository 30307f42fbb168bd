"""The train or eval mode that `nn.predict` and `nn.evaluate` impose, in their own thread only.

It lives here because a compiled function must notice when it changes.
"""

from contextvars import ContextVar

# None: each module's own flag counts. Otherwise every module is in eval mode, but for those
# whose ids are in the set.
imposed_modes: ContextVar[frozenset[int] | None] = ContextVar("imposed_modes", default=None)
ALL_EVAL: frozenset[int] = frozenset()
