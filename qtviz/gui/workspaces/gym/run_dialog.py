"""The dialog that chooses an environment or a scenario, and the settings of a run in it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QHBoxLayout, QWidget

from qtviz.gui.model import prompts
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.jobs import LatestJobQueue
from qtviz.gui.widgets.controls import button, fill
from qtviz.gui.widgets.form import Editor, SettingsForm
from qtviz.gui.widgets.text import label
from qtviz.gui.workspaces.run_dialog import StartDialog, usual_settings
from qtviz.gym.scenario import read_scenario, scenario_path
from qtviz.gym.settings import FOR_ONE_CONTEXT, GymSettings
from qtviz.runs.formatting import counted

_FROM_SCENARIO = ("window", "par", "switch_every", "feature_noise", "decoys", "options", "bins")
"""Settings that suit one environment, and are unset when another is chosen."""
_MAX_DESCRIPTION = 200


def _description(env: str) -> str:
    """It reads a file, but makes and imports nothing."""
    if (path := scenario_path(env)) is None:
        module = env.partition(":")[0]
        return "A Gymnasium environment." + f" Start imports the module {module}." * (":" in env)
    scenario = read_scenario(path)
    facts = f"{scenario.env} in {counted(len(scenario.contexts), 'context')}."
    return f"{scenario.description[:_MAX_DESCRIPTION]} {facts}".strip()


def _defaults_for(env: str) -> GymSettings:
    return GymSettings.of(env=env) if env else GymSettings()


class GymRunDialog(StartDialog):
    def __init__(self, parent: QWidget, app: AppModel, scenario: Path | None = None) -> None:
        settings = usual_settings(app, "gym")
        self.env = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.about = label("", "muted", wrap=True)
        self.about.setMinimumHeight(3 * self.about.fontMetrics().lineSpacing())
        form = SettingsForm(settings, editors={"env": self._editor}, extras={"": self.about})
        super().__init__(parent, app, "gym", "Set up a Gymnasium run", form)
        self._defaults = _defaults_for(settings.env)
        self._reading = LatestJobQueue(app.jobs, "")
        self.finished.connect(lambda: self._reading.abandon())
        self.env.currentTextChanged.connect(self._env_changed)
        self._describe()
        if scenario:
            self.env.setCurrentText(str(scenario))

    def _editor(self, changed: Callable[[], None]) -> Editor:
        self.env.addItems(GymSettings.model_fields["env"].examples or [])
        self.env.setAccessibleName("Environment")
        holder, browse = QWidget(), button("Scenario file…", self._browse)
        fill(QHBoxLayout(holder), self.env, browse, stretch=self.env, margins=(0, 0, 0, 0))
        return Editor(holder, lambda: self.env.currentText().strip(), self.env.setCurrentText)

    def _browse(self) -> None:
        for path in prompts.open_paths(self, "Open a scenario", ["Scenarios (*.toml)"]):
            self.env.setCurrentText(str(path))

    def _env_changed(self) -> None:
        for name in _FROM_SCENARIO:
            self.form.editors[name].write(GymSettings.model_fields[name].default)
        # A scenario and a plain environment have other defaults. Values that were chosen stay.
        before, self._defaults = self._defaults, _defaults_for(self.env.currentText().strip())
        for name in FOR_ONE_CONTEXT:
            if (editor := self.form.editors[name]).read() == getattr(before, name):
                editor.write(getattr(self._defaults, name))
        self.complain("")
        self._describe()

    def _describe(self) -> None:
        env = self.env.currentText().strip()
        self._reading.request(
            lambda _: _description(env),
            self.about.setText,
            lambda error: self.about.setText(str(error)),
        )
