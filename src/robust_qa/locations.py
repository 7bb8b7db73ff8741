"""Where the configuration, the sample and the notebooks are: in the wheel, or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
SHIPPED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]
SAMPLE = SHIPPED / "data" / "01_raw" / "sample"


def conf_source() -> Path:
    own = Path("conf").resolve()
    return own if (own / "base" / "catalog.yml").is_file() else SHIPPED / "conf"
