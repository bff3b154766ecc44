"""The look: one set of colours for the widgets, the plots and the drawings."""

from functools import cache
from string import Template

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from tracker_app.gui.icons import icon

CANVAS = QColor("#111318")
PANEL = QColor("#1a1d24")
RAISED = QColor("#272b35")
LINE = QColor("#363c49")
TEXT = QColor("#e8eaee")
MUTED = QColor("#98a0b0")
ACCENT = QColor("#2fd6a3")
DOUBT = QColor("#f0e442")
ALARM = QColor("#ff6b7a")
GHOST = QColor("#cc79a7")
STATUS_COLOURS = {"tracking": ACCENT, "unsure": DOUBT, "absent": QColor("#5a6272")}

_STYLE = """
QMainWindow::separator { background: $PANEL; width: 5px; height: 5px; }
QMainWindow::separator:hover { background: $LINE; }
QDockWidget { color: $MUTED; font-weight: 600; }
QDockWidget::title { background: $PANEL; padding: 4px 6px; }
QToolBar { background: $PANEL; border: none; padding: 2px 4px; spacing: 2px; }
QToolBar::separator { background: $LINE; width: 1px; margin: 6px; }
QToolButton { border: none; border-radius: 5px; padding: 4px 6px; }
QToolButton:hover { background: $RAISED; }
QToolButton:pressed, QToolButton:checked { background: $LINE; }
QPushButton { background: $RAISED; border: 1px solid $LINE; border-radius: 5px; padding: 5px 14px; }
QPushButton:hover, QPushButton:focus { border-color: $ACCENT; }
QPushButton:default { background: $ACCENT; border-color: $ACCENT; color: $CANVAS; }
QPushButton:disabled { background: $PANEL; border-color: $RAISED; color: #596070; }
QPushButton#card { background: $PANEL; border-radius: 12px; }
QPushButton#card:hover { background: $RAISED; }
QPushButton#link { background: none; border: none; padding: 3px 6px; text-align: left; color: $ACCENT; }
QPushButton#link:hover, QPushButton#link:focus { background: $PANEL; }
QMenu { background: $RAISED; border: 1px solid $LINE; padding: 4px; }
QMenu::item { padding: 5px 24px 5px 10px; border-radius: 4px; }
QMenu::item:selected, QMenuBar::item:selected { background: $LINE; }
QMenu::item:disabled { color: #6a7282; }
QMenuBar { background: $PANEL; }
QTabBar::tab { background: $PANEL; color: $MUTED; padding: 4px 12px; border-top: 2px solid $PANEL; }
QTabBar::tab:selected { color: $TEXT; border-top-color: $ACCENT; }
QProgressBar { background: $RAISED; border: none; border-radius: 3px; max-height: 6px; }
QProgressBar::chunk { background: $ACCENT; border-radius: 3px; }
QCheckBox::indicator, QRadioButton::indicator { width: 12px; height: 12px; border: 1px solid $MUTED; }
QCheckBox::indicator { border-radius: 3px; }
QRadioButton::indicator { border-radius: 7px; }
QCheckBox::indicator:checked, QRadioButton::indicator:checked { background: $ACCENT; border-color: $ACCENT; }
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
QStatusBar::item { border: none; }
QToolTip { background: $RAISED; color: $TEXT; border: 1px solid $LINE; padding: 4px; }
QLabel#muted { color: $MUTED; }
QLabel#alarm { color: $ALARM; }
QLabel#heading { color: $MUTED; padding: 10px 0 4px 6px; qproperty-indent: 0; }
#start { background: $CANVAS; }
"""


def apply_theme(application: QApplication) -> None:
    application.setStyle("Fusion")
    role, palette = QPalette.ColorRole, QPalette(RAISED, PANEL)
    for roles, colour in (
        ((role.Base, role.HighlightedText), CANVAS),
        ((role.Text, role.WindowText, role.ButtonText), TEXT),
        ((role.Highlight, role.Accent, role.Link), ACCENT),
        ((role.PlaceholderText,), MUTED),
    ):
        for each in roles:
            palette.setColor(each, colour)
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded(MUTED, 0.5))
    application.setPalette(palette)
    colours = {name: value.name() for name, value in globals().items() if isinstance(value, QColor)}
    application.setStyleSheet(Template(_STYLE).substitute(colours))
    application.setWindowIcon(icon("person", ACCENT.name()))


def faded(colour: QColor, opacity: float) -> QColor:
    return QColor(colour.red(), colour.green(), colour.blue(), round(255 * opacity))


@cache
def activity_colour(number: int) -> QColor:
    """Hues a golden angle apart, so that any number of activities stay distinct."""
    return QColor.fromHslF((0.72 + 0.381966 * number) % 1, 0.62, 0.76 - 0.07 * (number % 3))
