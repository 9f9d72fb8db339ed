"""Named systems, each with its own settings, from a TOML file."""

import tomllib
from pathlib import Path
from typing import Any

from mtlab.core.errors import MtlabError
from mtlab.experiment.settings import FILE_SETTINGS
from mtlab.text.files import PathLike, read_text


def read_config(path: PathLike) -> dict[str, dict[str, Any]]:
    """Each table is one system. Keys may be spelt as flags are; files are relative to this one."""
    try:
        tables = tomllib.loads("\n".join(read_text(path).lines))
    except tomllib.TOMLDecodeError as error:
        raise MtlabError(f"{path} is not valid TOML: {error}.") from None
    if not tables or not all(isinstance(table, dict) for table in tables.values()):
        raise MtlabError(f"{path}: put each system's settings under a heading such as [phrase].")

    def resolved(key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [resolved(key, own) for own in value]
        is_file = key.replace("-", "_") in FILE_SETTINGS and isinstance(value, str)
        return str(Path(path).parent / value) if is_file else value

    return {
        name: {key.replace("-", "_"): resolved(key, value) for key, value in table.items()}
        for name, table in tables.items()
    }
