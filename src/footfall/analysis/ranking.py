"""The part of an analysis that interactions allow: live ranking."""

from footfall.analysis.part import Part
from footfall.inputs import Inputs
from footfall.options import AnalysisOptions
from footfall.visits.activity import Activity


def analyse_ranking(inputs: Inputs, activity: Activity, options: AnalysisOptions) -> Part:
    return Part()
