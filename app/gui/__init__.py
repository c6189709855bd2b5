"""The window. This is the only package that imports Qt, and it does so only when it runs."""


def run(location: str | None = None) -> int:
    """Show the window, on a source or a project if one is given, and return the exit status."""
    from .application import run_application

    return run_application(location)
