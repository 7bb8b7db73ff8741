# What `robust-qa adapt` runs. With Kedro: kedro run --env adapt --params adapt.files.paths=FILE
# For a table of fields, add adapt.files.documents=FOLDER.

adapt:
  folds: 3
  blends: [0.5, 1.0]  # the first is kept unless another is clearly better
  frozen: 0.33        # the share of the blocks, from the bottom, that do not learn

defaults:
  start: deepset/roberta-base-squad2
  epochs: 2
  learning_rate: 5.0e-5
  freeze_embeddings: true
  batch_size: 8
  warmup: 0.1
  schedule: linear
  clip: 1.0
  fast_prediction: true
