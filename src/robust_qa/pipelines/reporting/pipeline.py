from kedro.pipeline import Pipeline
def create_pipeline(grid): return Pipeline([])
