import numpy as np
import pytest

from tlanna.core.table import Table
from tlanna.errors import InputError
from tlanna.experiment.checkpoints import UNKNOWN, Checkpoint, load_checkpoint
from tlanna.keepaway.spec import space
from tlanna.learners import JointTable

Q = np.arange(3 * 13 * 3 * 5, dtype=np.float32).reshape(3, 13, 3, 5)
WIDTHS = np.linspace(1, 2, 13, dtype=np.float32)
TASK = {"keepers": 3, "takers": 2, "field": 20}
# What format 1 promises, and no more.
ARRAYS = {"format": 1, "keepers": 3, "takers": 2, "field": 20, "episodes": 7, "bin_width": WIDTHS, "q": Q}


@pytest.fixture
def stored(tmp_path):
    def store(**changes):
        arrays = {name: value for name, value in (ARRAYS | changes).items() if value is not None}
        np.savez(tmp_path / "table.npz", **arrays)
        return tmp_path / "table.npz"

    return store


def test_a_file_that_numpy_alone_wrote_is_read(stored):
    found = load_checkpoint(stored(q=Q.astype(np.float64)))
    assert (found.domain, found.task, found.episodes, found.steps) == ("keepaway", TASK, 7, UNKNOWN)
    assert np.array_equal(found.values.q, Q)
    assert np.array_equal(found.values.bin_width, WIDTHS)


def test_a_saved_checkpoint_opens_with_numpy_alone(tmp_path):
    Checkpoint("keepaway", TASK, Table(Q, WIDTHS), 7, steps=99).save(tmp_path / "é x.npz")
    with np.load(tmp_path / "é x.npz", allow_pickle=False) as arrays:
        np.testing.assert_equal({name: arrays[name] for name in ARRAYS}, ARRAYS | {"format": 2})
    assert load_checkpoint(tmp_path / "é x.npz").steps == 99


@pytest.mark.parametrize("name", ["absent.npz", "."])
def test_a_missing_file_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="there is no checkpoint file"):
        load_checkpoint(tmp_path / name)


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.999])
def test_a_truncated_file_is_refused(stored, share):
    path = stored()
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=r"table\.npz is cut short"):
        load_checkpoint(path)


def test_a_changed_byte_is_noticed(stored):
    path = stored()
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match="Bad CRC"):
        load_checkpoint(path)


@pytest.mark.parametrize("name", ARRAYS)
def test_a_missing_array_is_named(stored, name):
    with pytest.raises(InputError, match=f"it has no {name}"):
        load_checkpoint(stored(**{name: None}))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 3}, "it has format 3"),
        ({"format": 2}, "it has no about"),
        ({"keepers": 4, "takers": 3}, r"q has the shape \(3, 13, 3, 5\), not \(4 or 1, 19, 4, bins\)"),
        ({"keepers": 3.7}, "keepers must be a whole number"),
        ({"episodes": -5}, "episodes must be a whole number from 0 up"),
        ({"q": Q.astype(float) * 1e300}, "q must be finite"),
        ({"field": "wide"}, "field must be finite numbers"),
        ({"q": Q[:2]}, "q has the shape"),
        ({"q": Q[..., :0]}, "q has the shape"),
        ({"q": Q[0]}, "q must be finite numbers in 4 dimensions"),
        ({"q": Q * np.nan}, "q must be finite"),
        ({"q": Q.astype(object)}, "not an .npz file of arrays"),
        ({"bin_width": WIDTHS[1:]}, "bin_width must be 13 positive"),
        ({"bin_width": WIDTHS * 0}, "bin_width must be 13 positive"),
    ],
)
def test_a_mismatched_file_is_refused_with_its_cause(stored, changes, cause):
    def use(path):
        found = load_checkpoint(path)
        found.check(space(**found.task), path)

    with pytest.raises(InputError, match=rf"table\.npz .*{cause}"):
        use(stored(**changes))


def test_other_kinds_of_values_and_tasks_come_back_as_they_were(tmp_path):
    values = JointTable(Q[:1, :2], np.zeros((2, 1)), np.ones(1), counts=(5,))
    saved = Checkpoint("maze", {"name": "é", "walls": [1, 2], "params": {"g": 9.8}}, values)
    saved.save(tmp_path / "joint.npz")
    found = load_checkpoint(tmp_path / "joint.npz")
    assert (found.task_of("maze"), type(found.values), found.values.counts) == (saved.task, JointTable, (5,))
    np.testing.assert_equal(vars(found.values), vars(values))
    with pytest.raises(InputError, match="a checkpoint of maze, not of keepaway"):
        found.task_of("keepaway")
