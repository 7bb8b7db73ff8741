"""Kedro's project settings. A project from `robust-qa init` imports them into its own."""

import os

from robust_qa.studies.execution.config import StudyConfigLoader
from robust_qa.studies.execution.project import StudyContext
from robust_qa.studies.execution.session import StudySession

__all__ = ["CONFIG_LOADER_CLASS", "CONTEXT_CLASS", "DISABLE_HOOKS_FOR_PLUGINS", "SESSION_CLASS"]

CONFIG_LOADER_CLASS = StudyConfigLoader
CONTEXT_CLASS = StudyContext
SESSION_CLASS = StudySession
# kedro-viz needs no hooks to draw a study, and its run tracker knows only Kedro's own runner.
DISABLE_HOOKS_FOR_PLUGINS = ("kedro-telemetry", "kedro-viz")
# `kedro` itself reports too, unless it finds .telemetry, which a copied project easily loses.
os.environ["KEDRO_DISABLE_TELEMETRY"] = "1"
