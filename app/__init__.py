"""The application around the trackers: sources, documents, formats, commands and the window."""

import logging
import os

LOG_FILE_VARIABLE = "DCFTRACK_LOG_FILE"
"""Names the log file. The `dcftrack` command sets it, so that its worker processes log there too."""

# Without a handler, the logging module would print errors to stderr.
logging.getLogger("dcftrack").addHandler(logging.NullHandler())

if os.environ.get(LOG_FILE_VARIABLE):
    from .logs import add_file_handler

    add_file_handler()
