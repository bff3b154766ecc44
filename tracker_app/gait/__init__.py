"""The gait and exercise report."""

from tracker_app.gait.files import write_report
from tracker_app.gait.report import Report, analyse_gait

__all__ = ["Report", "analyse_gait", "write_report"]
