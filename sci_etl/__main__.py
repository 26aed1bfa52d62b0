from importlib import import_module

import_module("sci_etl.cli.start").main()
