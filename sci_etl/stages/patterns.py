"""Regular expressions that are compiled on first use, because start-up time counts."""

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    Pattern = re.compile
else:

    class Pattern:
        def __init__(self, source: str, flags: int = 0) -> None:
            self._arguments = (source, flags)

        def __getattr__(self, name: str) -> Any:
            method = self.__dict__[name] = getattr(re.compile(*self._arguments), name)
            return method
