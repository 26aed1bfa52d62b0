"""Options that several commands take."""

from typing import Annotated

from typer import Option

Json = Annotated[bool, Option("--json", help="Print JSON.")]
Cache = Annotated[str | None, Option(metavar="LOCATION", help="The cache: a folder, or redis://HOST:PORT.")]
Config = Annotated[str | None, Option(metavar="FILE", help="The config file, in place of sci-etl.yaml.")]
