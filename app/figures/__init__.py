"""The content of plots, maps and tables, which the window's panels display, and its drawing as figures."""
