"""What the server needs of each visitor's past."""

from footfall.analysis.part import Part
from footfall.inputs import Inputs
from footfall.options import AnalysisOptions
from footfall.visits.activity import Activity


def keep_history(inputs: Inputs, activity: Activity, options: AnalysisOptions) -> Part:
    return Part()
