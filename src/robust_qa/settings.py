"""Kedro's project settings."""

import os

from robust_qa.studies.execution.config import StudyConfigLoader
from robust_qa.studies.execution.session import StudySession

CONFIG_LOADER_CLASS = StudyConfigLoader
SESSION_CLASS = StudySession
# kedro-viz needs no hooks to draw a study, and its run tracker knows only Kedro's own runner.
DISABLE_HOOKS_FOR_PLUGINS = ("kedro-telemetry", "kedro-viz")
# `kedro` itself reports too, unless it finds .telemetry, which a copied project easily loses.
os.environ["KEDRO_DISABLE_TELEMETRY"] = "1"
