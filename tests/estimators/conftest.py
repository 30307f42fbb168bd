import pytest

import nn
from nn.sklearn import base


@pytest.fixture
def histories(monkeypatch):
    """What each call of `nn.fit` by an estimator gave."""
    found = []
    monkeypatch.setattr(base, "fit", lambda *args, **kwargs: found.append(nn.fit(*args, **kwargs)))
    return found
