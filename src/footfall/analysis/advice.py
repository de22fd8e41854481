"""What further tables would add to an analysis."""

from footfall.tables import LOGS
from footfall.visits.attendance import Attendance


def further_tables(activity: Attendance) -> list[str]:
    has, places, rules = activity.row_counts.keys(), activity.venue.places, activity.rules
    if has.isdisjoint(LOGS):
        return ["Visits are those to the app. A presence or positions table would add places."]
    is_venue = rules.staff_hours > 0
    offers = [
        ("places" not in has, "A places table or floor plan would add names, floors and maps."),
        (
            "places" in has and not places["x"].count(),
            "A GeoJSON floor plan, or coordinates for places or sensors, would add heat maps.",
        ),
        (
            "places" in has and not places["category"].count(),
            "A category for each place would add dwell and flows by category.",
        ),
        (
            is_venue and not (activity.venue.is_kind("outside").any() or activity.venue.outlines),
            "A place of kind outside would set passers-by apart, and add the capture rate.",
        ),
        (
            is_venue and "counts" not in has,
            "A counts table from a door counter would turn devices into people.",
        ),
        (
            is_venue and "visitors" not in has,
            "A visitors table with a staff column would settle which devices are staff.",
        ),
        ("searches" not in has, "A searches table would add demand by category, and intent."),
    ]
    return [offer for applies, offer in offers if applies]
