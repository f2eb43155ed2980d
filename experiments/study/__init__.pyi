from .api import compare as compare
from .results import StudyResults as StudyResults
from .results import load_study as load_study
