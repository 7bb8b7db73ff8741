# What `robust-qa adapt` runs. With Kedro: kedro run --env adapt --params adapt.files.paths=FILE

adapt:
  folds: 4
  blends: [0.25, 0.5, 0.75, 1.0]

defaults:
  start: deepset/tinyroberta-squad2
  epochs: 3
  batch_size: 8
  warmup: 0.1
  schedule: linear
  clip: 1.0
