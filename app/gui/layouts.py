"""The default arrangements of the docks. Each names every dock."""

from .docks import Area, AreaLayout, TabGroup

TRACK, MEASURE, INSPECT = "Track", "Measure", "Inspect"


def _create_sidebar(*groups: TabGroup) -> AreaLayout:
    return AreaLayout(Area.LeftDockWidgetArea, 220, 0.13, groups)


LAYOUTS: dict[str, tuple[AreaLayout, ...]] = {
    TRACK: (
        _create_sidebar(
            TabGroup(2, ("Targets",)),
            TabGroup(5, ("Tracker", "Measure")),
            TabGroup(3, ("Confidence",), ("Overlap", "Scale", "Timing")),
        ),
        AreaLayout(
            Area.RightDockWidgetArea,
            300,
            0.21,
            (
                TabGroup(10, ("Response",), ("Deep features", "Mask", "Motion", "Comparison")),
                TabGroup(10, ("Filters",), ("Path", "Occupancy")),
                TabGroup(7, ("Samples",), ("Summary",)),
            ),
        ),
    ),
    MEASURE: (
        _create_sidebar(TabGroup(1, ("Targets",)), TabGroup(3, ("Measure", "Tracker"))),
        AreaLayout(
            Area.RightDockWidgetArea,
            430,
            0.3,
            (
                TabGroup(
                    6,
                    ("Motion",),
                    ("Confidence", "Overlap", "Response", "Deep features", "Mask", "Comparison"),
                ),
                TabGroup(5, ("Path", "Occupancy", "Summary"), ("Filters", "Samples", "Scale", "Timing")),
            ),
        ),
    ),
    INSPECT: (
        _create_sidebar(
            TabGroup(2, ("Targets",)),
            TabGroup(5, ("Tracker",), ("Measure",)),
            TabGroup(3, ("Timing", "Scale")),
        ),
        AreaLayout(
            Area.RightDockWidgetArea,
            460,
            0.33,
            (
                TabGroup(1, ("Response", "Deep features", "Mask", "Comparison"), ("Motion", "Path")),
                TabGroup(1, ("Filters", "Samples"), ("Occupancy", "Summary")),
            ),
        ),
        AreaLayout(Area.BottomDockWidgetArea, 150, 0.2, (TabGroup(1, ("Confidence",), ("Overlap",)),)),
    ),
}
