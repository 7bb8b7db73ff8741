# What `robust-qa adapt` runs. With Kedro: kedro run --env adapt --params adapt.files.paths=FILE

adapt:
  other_starts: [deepset/roberta-base-squad2]  # taken only if over 1 F1 above defaults.start
  folds: 3
  blends: [0.5, 1.0]
  longer: 3  # times the epochs, tried if the finetuned weights clearly lead

defaults:
  start: deepset/tinyroberta-squad2
  epochs: 2
  learning_rate: 5.0e-5
  freeze_embeddings: true
  batch_size: 8
  warmup: 0.1
  schedule: linear
  clip: 1.0
  reread: true
  fast_prediction: true
