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
  fast_prediction: true

variants:
  untouched: {epochs: 0, seeds: 1}
  plain: {}
  augmented: {augment: {copies: 1, share: 0.2}}
  ensemble: {members: [plain, augmented]}

  # One idea at a time.
  short: &short {epochs: 2, learning_rate: 5.0e-5, freeze_embeddings: true}
  halfway: {<<: *short, blend: 0.5}
  soup: {<<: *short, soup: 3}
  reread: {epochs: 0, reread: true, seeds: 1}
  decoded:
    epochs: 0
    reread: true
    adapt: true
    fixed_blends: {duorc: 0, race: 0, relation_extraction: 0}
    seeds: 1
  everywhere:
    <<: *short
    reread: true
    adapt: true
    fixed_blends: {duorc: 0.5, race: 0.5, relation_extraction: 0.5}

  # The finished systems. benchmarks/relations.py chose the blends for relation_extraction;
  # on the other domains, finetuning gained nothing in folds or on validation.
  course:
    <<: *short
    reread: true
    adapt: true
    fixed_blends: {duorc: 0, race: 0, relation_extraction: 0.5}
    fixed_priors: {relation_extraction: 0.2}
    seeds: 1
  tinyroberta: {start: deepset/tinyroberta-squad2, epochs: 0, seeds: 1}
  adapted: &adapted
    <<: *short
    start: deepset/tinyroberta-squad2
    reread: true
    adapt: true
    seeds: 1
  open:
    <<: *adapted
    fixed_blends: {duorc: 0, race: 0, relation_extraction: 0.25}

comparisons:
  record:
    title: One small model for each domain
    note: These recipes were chosen with the help of oodomain_val, which therefore flatters them.
    variants: [untouched, course, tinyroberta, adapted, open]
    contrasts:
      the course track: [course, untouched]
      adapt: [adapted, tinyroberta]
      the open track: [open, tinyroberta]
  ideas:
    title: What each idea is worth
    variants: [untouched, plain, short, halfway, soup]
    contrasts:
      finetuning: [plain, untouched]
      a shorter recipe: [short, plain]
      interpolation: [halfway, short]
      a soup of three: [soup, short]
  reading:
    title: What reading and decoding are worth
    variants: [untouched, reread, decoded, everywhere]
    contrasts:
      a second reading: [reread, untouched]
      fitted decoding: [decoded, reread]
      halfway weights in every domain: [everywhere, decoded]
  adaptation:
    title: What a hundred questions buy
    variants: [untouched, plain, augmented, ensemble]
    contrasts:
      finetuning: [plain, untouched]
      augmentation: [augmented, plain]
      ensembling: [ensemble, plain]

# The test set stays closed unless `evaluate` names it. docs/results.md has the commands.
run: [record, adaptation]
