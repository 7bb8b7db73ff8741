# A SQuAD checkpoint adapted on the real out-of-domain training sets. A CPU is enough.

title: Adapting a SQuAD reader with few questions

corpus:
  path: null
  subsample: {indomain_train: 1, oodomain_train: 1}

seeds: 3

defaults:
  start: distilbert/distilbert-base-uncased-distilled-squad
  train: [oodomain_train]
  epochs: 3
  batch_size: 8
  warmup: 0.1
  schedule: linear
  clip: 1.0

variants:
  untouched: {epochs: 0, seeds: 1}
  plain: {}
  augmented: {augment: {copies: 1, share: 0.2}}
  ensemble: {members: [plain, augmented]}

comparisons:
  adaptation:
    title: What a hundred questions buy
    variants: [untouched, plain, augmented, ensemble]
    contrasts:
      finetuning: [plain, untouched]
      augmentation: [augmented, plain]
      ensembling: [ensemble, plain]

run: [adaptation]
