"""Kedro's project settings."""

from robust_qa.execution.config import StudyConfigLoader
from robust_qa.execution.session import StudySession

CONFIG_LOADER_CLASS = StudyConfigLoader
SESSION_CLASS = StudySession
# kedro-viz needs no hooks to draw a study, and its run tracker knows only Kedro's own runner.
DISABLE_HOOKS_FOR_PLUGINS = ("kedro-telemetry", "kedro-viz")
