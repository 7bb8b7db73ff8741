"""The three Kedro pipelines."""
