"""A user's file runs as an ordinary module does."""

import multiprocessing
import pickle
from pathlib import Path

import pytest

from learndyn import usercode

CODE = """\
from __future__ import annotations

import enum
import typing
from dataclasses import dataclass
from pathlib import Path

import beside

ROOT = Path(__file__).parent.parent


class Kind(enum.Enum):
    A = 1


@dataclass
class Settings:
    kind: Kind
    count: typing.ClassVar[int] = 0


def scaled(settings: Settings) -> tuple[Settings, int]:
    return settings, beside.FACTOR * settings.kind.value


if __name__ == "__main__":
    raise SystemExit("run as a script")
"""


@pytest.mark.parametrize(
    ("name", "method"),
    [("mine.py", "fork"), ("os.py", "spawn"), ("my run.v2.py", "forkserver")],
)
def test_user_classes_and_functions_can_be_pickled_and_sent_to_a_pool(empty, name, method):
    empty.write(f"code/{name}", CODE)
    empty.write("code/beside.py", "FACTOR = 3\n")
    with usercode.importing_beside(Path("code", name)):
        defined = usercode.run(Path("code", name))
        settings = defined["Settings"](defined["Kind"].A)
        assert pickle.loads(pickle.dumps(settings)) == settings
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert pool.apply_async(defined["scaled"], [settings]).get(60) == (settings, 3)
    assert defined["ROOT"] == empty.root
