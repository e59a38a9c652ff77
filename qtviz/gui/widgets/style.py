"""Applies a theme to Qt's own widgets."""

from functools import cache

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from qtviz.gui.widgets.theme import Theme, faded, use_theme
from qtviz.gui.widgets.theme import theme as current_theme
from qtviz.runs.resources import resource

_SHEET = """
QMainWindow::separator {{ background: {t.window}; width: 6px; height: 6px; }}
QMainWindow::separator:hover {{ background: {t.border}; }}
QToolTip {{ background: {t.raised}; color: {t.text}; border: 1px solid {t.border}; padding: 5px; }}
QMenuBar, QStatusBar {{ background: {t.window}; }}
QStatusBar::item {{ border: none; }}
QMenu {{ background: {t.panel}; border: 1px solid {t.border}; }}
QMenu::item {{ padding: 4px 18px 4px 8px; }}
QMenu::indicator {{ left: 6px; }}
QMenu::item:selected {{ background: {selected}; color: {t.text}; }}
QMenu::item:disabled {{ color: {disabled}; }}
#panelTitle {{ background: {t.panel}; border-top-left-radius: 6px; border-top-right-radius: 6px; }}
#panelBody {{ background: {t.panel}; border-bottom-left-radius: 6px;
    border-bottom-right-radius: 6px; }}
#banner {{ background: {t.raised}; border-left: 4px solid {t.accent}; border-radius: 4px; }}
#banner[tone="error"] {{ border-left-color: {t.error}; }}
#lesson {{ background: {t.panel}; border-radius: 6px; }}
#lesson #lesson {{ border-radius: 0; }}
QLabel[tone="prose"] {{ font-size: {prose}px; }}
QLabel[tone="muted"] {{ color: {t.muted}; }}
QLabel[tone="error"] {{ color: {t.error}; }}
QLabel[tone="title"] {{ font-weight: 600; }}
QLabel[tone="headline"] {{ font-weight: 600; font-size: {headline}px; }}
QPushButton {{ background: {t.raised}; border: 1px solid {t.border}; border-radius: 5px;
    padding: 4px 12px; }}
QPushButton:hover, QPushButton:focus {{ border-color: {t.accent}; }}
QPushButton:checked {{ background: {selected}; }}
QPushButton[tone="primary"] {{ background: {t.accent}; border-color: {t.accent}; color: {t.panel};
    font-weight: 600; }}
QPushButton[tone="primary"]:focus {{ border-color: {t.text}; }}
QPushButton[tone="link"] {{ background: none; border-color: transparent; color: {t.accent};
    padding: 4px; }}
QPushButton[tone="link"]:hover, QPushButton[tone="link"]:focus {{ border-color: {t.accent}; }}
#choice {{ background: {t.panel}; }}
#choice[tone="chosen"] {{ border-color: {t.text}; }}
#choice[tone="right"] {{ border: 2px solid {t.finding}; }}
QPushButton:disabled {{ background: {t.raised}; border-color: {t.border}; color: {disabled}; }}
QComboBox, QLineEdit, QAbstractSpinBox {{ background: {t.raised}; border: 1px solid {t.border};
    border-radius: 5px; padding: 2px 6px; }}
QComboBox:hover, QComboBox:focus, QLineEdit:focus, QAbstractSpinBox:focus {{
    border-color: {t.accent}; }}
QComboBox {{ combobox-popup: 0; }}
QComboBox::drop-down, QAbstractSpinBox::up-button, QAbstractSpinBox::down-button {{
    border: none; width: 18px; }}
QComboBox::down-arrow, QAbstractSpinBox::down-arrow {{ image: url("{icons}/down.svg");
    width: 10px; }}
QAbstractSpinBox::up-arrow {{ image: url("{icons}/up.svg"); width: 10px; }}
QComboBox QAbstractItemView {{ background: {t.panel}; border: 1px solid {t.border}; }}
QToolButton {{ border: 1px solid transparent; border-radius: 5px; padding: 3px; }}
QToolButton:hover {{ background: {t.border}; }}
QToolButton:focus {{ border-color: {t.accent}; }}
QToolButton:checked {{ background: {selected}; }}
QToolButton::menu-indicator {{ image: none; }}
QTabBar {{ qproperty-drawBase: 0; }}
QTabBar::tab {{ color: {t.muted}; padding: 5px 10px; border-bottom: 2px solid transparent; }}
QTabBar::tab:hover {{ color: {t.text}; }}
QTabBar::tab:selected {{ color: {t.text}; border-bottom-color: {t.accent}; }}
QTabBar::tab:focus {{ background: {selected}; }}
#workspaces::tab {{ padding: 7px 14px; font-weight: 600; }}
QTableView, QListView, QTextBrowser, QScrollArea {{ border: none; }}
QTableView, QListView {{ selection-background-color: {selected}; selection-color: {t.text}; }}
QHeaderView {{ background: {t.panel}; }}
QHeaderView::section {{ background: {t.panel}; color: {t.muted}; border: none;
    border-bottom: 1px solid {t.border}; padding: 3px 6px; }}
QCheckBox::indicator, QMenu::indicator {{ border: 1px solid {t.muted}; border-radius: 3px;
    width: 12px; height: 12px; }}
QCheckBox::indicator:checked, QMenu::indicator:checked {{ background: #1f78dc;
    border-color: #1f78dc; image: url("{icons}/tick.svg"); }}
QCheckBox::indicator:focus {{ border-color: {t.text}; }}
QCheckBox::indicator:disabled {{ border-color: {t.border}; }}
QFileDialog {{ backward-icon: url("{icons}/back.svg"); forward-icon: url("{icons}/forward.svg");
    filedialog-parent-directory-icon: url("{icons}/parent.svg"); }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QSlider {{ min-height: {knob}px; }}
QSlider::groove:horizontal {{ background: {t.border}; height: 4px; border-radius: 2px; }}
QSlider::sub-page:horizontal {{ background: {t.accent}; border-radius: 2px; }}
QSlider::handle:horizontal {{ background: {t.accent}; width: {knob}px; margin: -{knob_rise}px 0;
    border-radius: {knob_radius}px; }}
QSlider::handle:horizontal:hover, QSlider::handle:horizontal:focus {{ background: {t.text}; }}
QScrollBar {{ background: {t.panel}; }}
QScrollBar:vertical {{ width: 10px; }}
QScrollBar:horizontal {{ height: 10px; }}
QScrollBar::handle {{ background: {t.border}; border-radius: 3px; margin: 2px; }}
QScrollBar::handle:vertical {{ min-height: 24px; }}
QScrollBar::handle:horizontal {{ min-width: 24px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QProgressBar {{ background: {t.border}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {t.accent}; border-radius: 3px; }}
"""


def apply_theme(theme: Theme) -> None:
    """Make `theme` current, and have each window restyle what it shows.

    A style sheet on the application would restyle the hidden workspaces too, which stalls it.
    """
    use_theme(theme)
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setPalette(_palette(theme))
    application.setFont(theme.font())
    for window in application.topLevelWidgets():
        if hook := getattr(window, "follow_theme", None):
            hook()


def update_style(root: QWidget) -> None:
    """Give a part of a window, or a dialog, the current theme unless it has it already."""
    if root.styleSheet() != (sheet := _sheet(current_theme())):
        root.setStyleSheet("")  # replacing a sheet polishes each widget once for every ancestor
        root.setStyleSheet(sheet)
        restyle(root)


@cache
def _sheet(theme: Theme) -> str:
    argb = QColor.NameFormat.HexArgb
    return _SHEET.format(
        t=theme,
        selected=faded(theme.accent, 0.25).name(argb),
        disabled=faded(theme.muted, 0.55).name(argb),
        icons=resource("icons").as_posix(),
        prose=theme.font(1.15 if theme.scale == 1 else 1).pixelSize(),
        knob=2 * round(7 * theme.scale),
        knob_radius=round(7 * theme.scale),
        knob_rise=round(7 * theme.scale) - 2,
        headline=theme.font(1.4).pixelSize(),
    )


def restyle(root: QWidget) -> None:
    """Call `restyle` on each widget under `root` that holds something made from the theme."""
    for widget in (root, *root.findChildren(QWidget)):
        if hook := getattr(widget, "restyle", None):
            hook()


def _palette(theme: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.raised), QColor(theme.window))
    texts = (role.WindowText, role.Text, role.ButtonText)
    for roles, colour in (
        ((*texts, role.ToolTipText), theme.text),
        ((role.Base, role.HighlightedText), theme.panel),
        ((role.AlternateBase, role.ToolTipBase), theme.raised),
        ((role.Highlight, role.Link, role.Accent), theme.accent),
        ((role.PlaceholderText,), theme.muted),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded(theme.muted, 0.55))
    return palette
