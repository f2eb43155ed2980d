from .build import report as report
from .documents import Report as Report
from .documents import report_files as report_files
from .study_report import write_report as write_report
