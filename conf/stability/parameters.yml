# The tuning report's sections 5.4.1 and 5.4.3: which tricks make finetuning better or steadier?

title: Few-sample tuning, stability

corpus:
  path: null
  subsample: {indomain_train: 0.1, oodomain_train: 0.1, indomain_val: 0.1}

seeds: 12

defaults:
  start: distilbert/distilbert-base-uncased
  epochs: 3
  bias_correction: false  # the report's baseline is BERT's own Adam
  select_on: indomain_val
  # Table 2's runs of six epochs equal those of three, so both kept a step within the first 4,500.
  evaluate_every: 2000

variants:
  baseline: {train: [indomain_train], seeds: 1}
  all_domain_baseline: {seeds: 1}
  all_domain_reinit: {reinit: 1, seeds: 1}
  ad_ep6: {epochs: 6, seeds: 1}
  ad_reinit_ep6: {reinit: 1, epochs: 6, seeds: 1}

  ad_base_adam: {bias_correction: true}
  ad_base: {}
  ad_base_reinit: {reinit: 1}
  ad_base_reinit_ep6: {reinit: 1, epochs: 6}
  ad_base_aug_ood: {augment: {copies: 8, share: 0.2}}
  ad_base_reinit_aug_ood: {reinit: 1, augment: {copies: 8, share: 0.2}}
  ad_base_copies: {augment: {copies: 8, method: unchanged}}  # as many steps, and no synonyms

comparisons:
  table_2:
    title: Five single runs (Table 2)
    variants: [baseline, all_domain_baseline, all_domain_reinit, ad_ep6, ad_reinit_ep6]
    published:
      baseline: {F1: 37.81, EM: 21.47}
      all_domain_baseline: {F1: 40.65, EM: 26.70}
      all_domain_reinit: {F1: 40.02, EM: 23.56}
      ad_ep6: {F1: 40.65, EM: 26.70}
      ad_reinit_ep6: {F1: 40.02, EM: 23.56}

  figure_2:
    title: Training loss with and without re-initialisation (Figure 2)
    variants: [all_domain_baseline, all_domain_reinit]
    loss_curves: true

  stability:
    title: Six variants over many seeds (Table 1, Figure 4, Table 3)
    variants:
      - ad_base_adam
      - ad_base
      - ad_base_reinit
      - ad_base_reinit_ep6
      - ad_base_aug_ood
      - ad_base_reinit_aug_ood
    contrasts:
      bias correction: [ad_base_adam, ad_base]
      re-initialisation: [ad_base_reinit, ad_base]
      six epochs: [ad_base_reinit_ep6, ad_base_reinit]
      augmentation: [ad_base_aug_ood, ad_base]
      augmentation after re-initialisation: [ad_base_reinit_aug_ood, ad_base_reinit]
    loss_curves: true
    published:  # the p-values of Table 3
      ad_base: {F-test F1: 0.688234, F-test EM: 0.236991}
      ad_base_reinit: {F-test F1: 0.204847, F-test EM: 0.020543}
      ad_base_reinit_ep6: {F-test F1: 0.096913, F-test EM: 0.030497}
      ad_base_aug_ood: {F-test F1: 0.737985, F-test EM: 0.254149}
      ad_base_reinit_aug_ood: {F-test F1: 0.376492, F-test EM: 0.375588}

  synonyms:
    title: Synonyms, or only more steps?
    variants: [ad_base, ad_base_copies, ad_base_aug_ood]
    contrasts:
      unchanged copies: [ad_base_copies, ad_base]
      synonyms: [ad_base_aug_ood, ad_base_copies]

run: [stability, table_2, figure_2, synonyms]
