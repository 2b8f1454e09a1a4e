import os

import pytest


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    """These tests write thousands of files. The one of durability watches the calls."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
