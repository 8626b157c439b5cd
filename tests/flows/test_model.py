"""One short history. tests/model.py plays long ones."""

from tests.model import play


def test_after_each_step_the_home_is_as_fresh_and_its_copy_exact(prefect_server, standin, tmp_path):
    kinds = ["ror", "sync", "compact", "remove", "upgrade", "undo"]
    tally = play(tmp_path, standin, 3, kinds)
    assert tally["kills"] and tally["links"]
