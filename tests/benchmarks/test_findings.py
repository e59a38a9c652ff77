"""How often luck is taken for a finding, and how often a real effect is found."""

import pytest

from tests.qcases.populations import SCENARIOS, false_and_true_findings


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_false_findings_and_power(figure, scenario):
    false, true = false_and_true_findings(scenario, range(10_000, 10_300))
    power = "" if true is None else f"; {true:.0%} of real effects found"
    figure(scenario, f"a false finding in {false:.1%} of 300 analyses{power}")
    assert false <= 0.05
