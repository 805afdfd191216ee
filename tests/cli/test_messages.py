"""A message names what its reader can type: flags in a command, and keywords in Python."""

import shlex
import sys

import pytest

import imbbench
from imbbench import InputError
from imbbench.text import command_line, interval, shell_word


@pytest.mark.parametrize(
    ("message", "in_python"),
    [
        ("Give --date-order dmy, or --header 0.", "Give date_order='dmy', or header=0."),
        ("Add --drop amount, or --drop 'a b'.", "Add drop='amount', or drop='a b'."),
        ("Give --positive no or --positive yes.", "Give positive='no' or positive='yes'."),
        ("Undo: --nominal v1.2", "Undo: nominal='v1.2'"),
        ("Name it with --nominal, or use --as-is.", "Name it with nominal=, or use as_is=True."),
        ("Add it with -m or --plugin.", "Add it with methods= or plugins=."),
        ("The user's '--drop' and 'x -m y' stay.", "The user's '--drop' and 'x -m y' stay."),
    ],
)
def test_flags_become_keywords(message, in_python):
    assert str(InputError(message)) == in_python


def test_one_error_suits_each_caller(run_main):
    with pytest.raises(InputError, match=r"^skip_line= takes a line number"):
        imbbench.load_dataset("haberman", skip_line=-1)
    with pytest.raises(InputError, match=r"^folds= takes"):
        imbbench.compare("haberman", folds=1)
    # This command is a plugin's, and reads its data through the Python API.
    assert "--skip-line takes" in run_main("profile", "haberman", "--skip-line", -1).stderr
    with pytest.raises(InputError, match=r"^folds= takes"):
        imbbench.splits("haberman", folds=1)


@pytest.mark.parametrize(
    ("word", "on_windows"),
    [
        (r"C:\data\churn.csv", r"C:\data\churn.csv"),
        ("cost:fn=10:fp=1", "cost:fn=10:fp=1"),
        ("tpr>=0.9", '"tpr>=0.9"'),
        ("svm:C=1,10", '"svm:C=1,10"'),
        ("it's @a & b", '"it\'s @a & b"'),
        ("my data\\", '"my data\\\\"'),
        ("$(it's)", "'$(it''s)'"),
        ("", '""'),
    ],
)
def test_a_word_is_quoted_for_the_systems_shell(monkeypatch, word, on_windows):
    with monkeypatch.context() as system:
        system.setattr(sys, "platform", "darwin")
        posix = command_line(["imbbench", word])
        system.setattr(sys, "platform", "win32")
        windows = shell_word(word)
    assert (shlex.split(posix), windows) == (["imbbench", word], on_windows)


@pytest.mark.parametrize(
    ("ends", "words"),
    [
        ((0.00384, 0.029), "0.004 to 0.029"),
        ((0.0002, 0.029), "0.0002 to 0.029"),
        ((-0.00384, 0.0051), "-0.00384 to 0.0051"),
    ],
)
def test_the_ends_of_an_interval_are_written_alike_unless_one_would_read_as_zero(ends, words):
    assert interval(ends) == f" (95% interval {words})"
