# The tuning report's section 5.4.4: its two best variants on the full data, and their ensemble.

title: Few-sample tuning, the ensemble

corpus:
  path: null
  subsample: {indomain_train: 1, oodomain_train: 1}

seeds: 6

defaults:
  start: distilbert/distilbert-base-uncased
  epochs: 3
  bias_correction: false
  select_on: indomain_val
  augment: {copies: 8, share: 0.2}

variants:
  ad_base_aug_ood: {}
  ad_base_reinit_aug_ood: {reinit: 1}
  ensemble: {members: [ad_base_aug_ood, ad_base_reinit_aug_ood]}

comparisons:
  figure_5:
    title: Augmentation with and without re-initialisation, and the ensemble (Figure 5)
    note: >-
      The report also chose its checkpoints on the out-of-domain validation set, which it then
      reported. These runs do not. Its dev figure, 49.13 F1 / 33.77 EM, is of an early single
      model. Our test answers are rebuilt from MRQA, and questions without one are not scored.
    variants: [ad_base_aug_ood, ad_base_reinit_aug_ood, ensemble]
    published:
      ensemble: {test F1: 62.205, test EM: 43.096}

run: [figure_5]
submit: ensemble
