"""The dockable panels that show the tracker's internals and the measurements."""
