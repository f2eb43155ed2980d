from .build import Report as Report
from .build import report as report
from .build import report_files as report_files
from .build import write_report as write_report
