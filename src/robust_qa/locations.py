"""Where the configuration, the sample and the notebooks are: in the wheel, or in a checkout."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent
SHIPPED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]
SAMPLE = SHIPPED / "data" / "01_raw" / "sample"
EXAMPLES = SHIPPED / "examples"


def cache_root() -> Path:
    return Path(os.environ.get("ROBUST_QA_CACHE") or user_cache_path("robust-qa")).expanduser()


def project_conf(project: Path = Path()) -> Path | None:
    """The folder's configuration, if it is that of a robust-qa project."""
    catalog = (project / "conf/base/catalog.yml").resolve()
    ours = catalog.is_file() and b"robust_qa.datasets" in catalog.read_bytes()
    return catalog.parents[1] if ours else None


def conf_source(project: Path = Path()) -> Path:
    return project_conf(project) or SHIPPED / "conf"
