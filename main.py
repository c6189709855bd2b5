"""Run dcftrack from a checkout. Importing this file makes the checkout importable as `dcftrack`."""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path

_namespace = ModuleSpec("dcftrack", None, is_package=True)
_namespace.submodule_search_locations = [str(Path(__file__).resolve().parent)]
sys.modules.setdefault("dcftrack", module_from_spec(_namespace))

if __name__ == "__main__":
    from dcftrack.app.cli import main

    sys.exit(main())
