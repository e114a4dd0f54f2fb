"""What the rules decide about a submission's model. `test_wrapped_runs.py` runs the same cases."""

import pytest
from wrappings import DOUBTED, EXACT, FIT, LOAD, NEAR, REFUSED, main, wrapped

from autocodabench.repair.interface import Interface
from autocodabench.repair.wrapper import doubt_about_defaults, why_it_needs_a_wrapper, why_not_wrapped

INTERFACE = Interface(takes_code=True)
FITTING = NEAR.replace("Near", "Model")


def caveats(repair):
    return " ".join(each.caveat for each in repair.deviations).strip()


@pytest.mark.parametrize("name", EXACT)
def test_what_is_certain_has_no_caveat(name):
    submitted, repair = wrapped(EXACT[name])
    assert why_not_wrapped(submitted, INTERFACE) == ""
    assert caveats(repair) == ""


@pytest.mark.parametrize("name", DOUBTED)
def test_what_is_left_out_is_said(name):
    files, words = DOUBTED[name]
    submitted, repair = wrapped(files)
    assert why_not_wrapped(submitted, INTERFACE) == ""
    assert words in caveats(repair)


@pytest.mark.parametrize("name", REFUSED)
def test_an_unclear_choice_is_refused_with_what_was_found(name):
    files, words = REFUSED[name]
    submitted, repair = wrapped(files)
    assert repair is None
    assert words in why_not_wrapped(submitted, INTERFACE)


@pytest.mark.parametrize("use", ["", f"m = Model()\n{FIT}", f"m = Model(3, noise=0)\n{FIT}"])
def test_fitting_code_whose_author_uses_the_defaults_is_left_alone(use):
    files = {"model.py": main(use, FITTING).encode()}
    assert (why_it_needs_a_wrapper(files, INTERFACE), doubt_about_defaults(files, INTERFACE)) == ("", None)


@pytest.mark.parametrize("use", [f"m = Model(9)\n{FIT}", "for w in (1, 2):\n    Model(w).fit(X, y)"])
def test_fitting_code_with_a_trial_of_other_settings_keeps_its_defaults_and_is_flagged(use):
    files = {"model.py": main(use, FITTING).encode()}
    assert why_it_needs_a_wrapper(files, INTERFACE) == ""
    assert "runs with its defaults" in doubt_about_defaults(files, INTERFACE).caveat


def test_fitting_code_gets_the_settings_with_which_its_author_saves_predictions():
    files, repair = wrapped({"model.py": main(f"m = Model(9)\n{FIT}np.savetxt('p.txt', p)", FITTING)})
    assert "`Model(9)`" in why_it_needs_a_wrapper(files, INTERFACE)
    assert b".Model(9)" in repair.files["authors_use.py"] and "defaults" in caveats(repair)


def test_fitting_code_loses_its_exploration_only_once_that_has_failed():
    files = {"model.py": f"{FITTING}{LOAD}m = Model()\n{FIT}"}
    assert wrapped(files)[1] is None
    trimmed = wrapped(files, failed_on_import=True)[1].files["submitted_model.py"].decode()
    assert trimmed.startswith(FITTING) and "loadtxt" not in trimmed


def test_code_that_does_nothing_on_import_stays_as_it_is():
    submitted, repair = wrapped(EXACT["arguments"])
    assert repair.files["near.py"] == submitted["near.py"]


def test_text_stays_text_in_the_repeated_use():
    text = "a\"'\n{{ x }} \\ #1"
    _, repair = wrapped({"near.py": main(f"m = Near({text!r})\n{FIT}")})
    assert repr(text) in repair.files["authors_use.py"].decode()


def test_a_script_whose_calls_multiply_is_given_up_with_a_caveat():
    calls = "".join(f"def f{n}():\n    f{n + 1}()\n    f{n + 1}()\n" for n in range(40))
    assert "too involved" in caveats(
        wrapped({"near.py": f"{NEAR}{calls}def f40(): pass\nif __name__ == '__main__': f0()"})[1]
    )
