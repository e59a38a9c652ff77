from qtviz.gui.widgets.plot import Layer


def test_an_error_while_painting_is_raised_instead_of_crashing(user, qtbot, domination_run):
    heatmap = user.add(domination_run, "domination").table.heatmap
    with qtbot.captureExceptions() as caught:
        layer = Layer(heatmap.view, lambda painter, to_pixels: 1 / 0)
        heatmap.grab()
        layer.hide()
        user.settle()
    assert {kind for kind, _, _ in caught} == {ZeroDivisionError}
