# `${study:}` is the study's name. A run is `<variant>.seed_<n>`.

# The config loader fills these two in from the parameters.
corpus:
  type: robust_qa.datasets.questions.CorpusDataset
  filepath: data/01_raw/mrqa  # where downloads go
  metadata: {kedro-viz: {layer: raw}}

pretrained:
  type: robust_qa.datasets.checkpoints.PretrainedDataset
  metadata: {kedro-viz: {layer: raw}}

examples:
  type: robust_qa.datasets.questions.QuestionsDataset
  filepath: data/02_intermediate/${study:}/examples.parquet
  metadata: {kedro-viz: {layer: intermediate}}

# With tables of fields: what the model is shown of each document, and where the labels stand in it.
document_texts:
  type: pandas.ParquetDataset
  filepath: data/02_intermediate/${study:}/document_texts.parquet
  metadata: {kedro-viz: {layer: features}}

located_labels:
  type: pandas.ParquetDataset
  filepath: data/02_intermediate/${study:}/located_labels.parquet
  metadata: {kedro-viz: {layer: features}}

"questions__{name}":
  type: robust_qa.datasets.questions.QuestionsDataset
  filepath: data/03_primary/${study:}/{name}.parquet
  metadata: {kedro-viz: {layer: features}}

"embeddings__{name}":
  type: robust_qa.datasets.arrays.ArrayDataset
  filepath: data/04_feature/${study:}/embeddings/{name}.npz
  metadata: {kedro-viz: {layer: features}}

"centres__{name}":
  type: robust_qa.datasets.arrays.ArrayDataset
  filepath: data/04_feature/${study:}/centres/{name}.npz
  metadata: {kedro-viz: {layer: features}}

"windows__{name}":
  type: robust_qa.datasets.arrays.WindowsDataset
  filepath: data/05_model_input/${study:}/{name}.npz
  metadata: {kedro-viz: {layer: model input}}

"{variant}.{seed}.checkpoint":
  type: robust_qa.datasets.checkpoints.CheckpointDataset
  filepath: data/06_models/${study:}/{variant}/{seed}
  metadata: {kedro-viz: {layer: models}}

"{variant}.{seed}.logits":
  type: robust_qa.datasets.arrays.ArraysDataset
  filepath: data/07_model_output/${study:}/{variant}/{seed}/logits.npz
  metadata: {kedro-viz: {layer: models}}

"{variant}.{seed}.cells":
  type: pandas.ParquetDataset
  filepath: data/07_model_output/${study:}/{variant}/{seed}/cells.parquet
  metadata: {kedro-viz: {layer: models}}

# As `robust-qa answer` writes it, with filled.items.csv beside it if there are line items.
"{variant}.{seed}.filled":
  type: robust_qa.datasets.results.FilledTableDataset
  filepath: data/07_model_output/${study:}/{variant}/{seed}/filled.csv
  metadata: {kedro-viz: {layer: model output}}

"{variant}.{seed}.gating":
  type: robust_qa.datasets.arrays.ArraysDataset
  filepath: data/07_model_output/${study:}/{variant}/{seed}/gating.npz
  metadata: {kedro-viz: {layer: models}}

"{variant}.{seed}.history":
  type: json.JSONDataset
  filepath: data/07_model_output/${study:}/{variant}/{seed}/history.json
  metadata: {kedro-viz: {layer: models}}

"{variant}.answers":
  type: pandas.ParquetDataset
  filepath: data/07_model_output/${study:}/{variant}/answers.parquet
  metadata: {kedro-viz: {layer: model output}}

"{variant}.measures":
  type: pandas.ParquetDataset
  filepath: data/07_model_output/${study:}/{variant}/measures.parquet
  metadata: {kedro-viz: {layer: model output}}

"{variant}.training":
  type: json.JSONDataset
  filepath: data/07_model_output/${study:}/{variant}/training.json
  metadata: {kedro-viz: {layer: model output}}

"{variant}.diagnosis":
  type: pandas.ParquetDataset
  filepath: data/07_model_output/${study:}/{variant}/diagnosis.parquet
  metadata: {kedro-viz: {layer: model output}}

# Every run's answer to every question.
answers:
  type: pandas.ParquetDataset
  filepath: data/08_reporting/${study:}/answers.parquet
  metadata: {kedro-viz: {layer: reporting}}

losses:
  type: pandas.ParquetDataset
  filepath: data/08_reporting/${study:}/losses.parquet
  metadata: {kedro-viz: {layer: reporting}}

scores:
  type: robust_qa.datasets.results.TableDataset
  filepath: data/08_reporting/${study:}/scores.csv
  latex: false
  metadata: {kedro-viz: {layer: reporting}}

runs:
  type: robust_qa.datasets.results.TableDataset
  filepath: data/08_reporting/${study:}/runs.csv
  latex: false
  metadata: {kedro-viz: {layer: reporting}}

"passages__{name}":
  type: pandas.ParquetDataset
  filepath: data/08_reporting/${study:}/passages/{name}.parquet
  metadata: {kedro-viz: {layer: reporting}}

# How many labels each point of a comparison's learning curves got.
"drawn__{name}":
  type: json.JSONDataset
  filepath: data/07_model_output/${study:}/drawn/{name}.json
  metadata: {kedro-viz: {layer: model output}}

"disagreements__{name}":
  type: json.JSONDataset
  filepath: data/08_reporting/${study:}/disagreements/{name}.json
  metadata: {kedro-viz: {layer: reporting}}

"table__{name}":
  type: robust_qa.datasets.results.TableDataset
  filepath: data/08_reporting/${study:}/tables/{name}.csv
  metadata: {kedro-viz: {layer: reporting}}

# Drawn in the style of figures.mplstyle.
"figure__{name}":
  type: robust_qa.datasets.results.FigureDataset
  filepath: data/08_reporting/${study:}/figures/{name}.png
  save_args: {format: png, dpi: 150}
  metadata: {kedro-viz: {layer: reporting}}

submission:
  type: pandas.CSVDataset
  filepath: data/08_reporting/${study:}/submission.csv
  load_args: {dtype: str, keep_default_na: false}
  fs_args: {open_args_save: {mode: w, encoding: utf-8, newline: ""}}
  metadata: {kedro-viz: {layer: reporting}}

report:
  type: text.TextDataset
  filepath: data/08_reporting/${study:}/report.html
  fs_args:
    open_args_save: {mode: w, encoding: utf-8}
    open_args_load: {mode: r, encoding: utf-8}
  metadata: {kedro-viz: {layer: reporting}}
