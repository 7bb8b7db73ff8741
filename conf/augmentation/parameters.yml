# The tuning report's section 5.4.2: what to augment, how often and how much.
# The scanned report lost the axes of Figure 3, so the points of each sweep are ours.

title: Few-sample tuning, augmentation

corpus:
  path: null
  subsample: {indomain_train: 0.1, oodomain_train: 0.1, indomain_val: 0.1}

seeds: 3

defaults:
  start: distilbert/distilbert-base-uncased
  epochs: 3
  bias_correction: false
  select_on: indomain_val

variants:
  no_aug: {}
  aug_x1_p20: {augment: {copies: 1, share: 0.2}}
  aug_x2_p20: {augment: {copies: 2, share: 0.2}}
  aug_x4_p20: {augment: {copies: 4, share: 0.2}}
  aug_x8_p20: {augment: {copies: 8, share: 0.2}}
  aug_x16_p20: {augment: {copies: 16, share: 0.2}}
  aug_x8_p5: {augment: {copies: 8, share: 0.05}}
  aug_x8_p10: {augment: {copies: 8, share: 0.1}}
  aug_x8_p30: {augment: {copies: 8, share: 0.3}}
  aug_x1_p20_all_domains: {augment: {copies: 1, share: 0.2, of: [indomain_train, oodomain_train]}}

comparisons:
  domains:
    title: Which domains to augment (Figure 3A)
    note: The report found that augmenting the in-domain sets as well did not help, and hurt EM.
    variants: [no_aug, aug_x1_p20, aug_x1_p20_all_domains]
    contrasts:
      augmenting the out-of-domain sets: [aug_x1_p20, no_aug]
      augmenting the in-domain sets as well: [aug_x1_p20_all_domains, aug_x1_p20]
  copies:
    title: How many copies (Figure 3B)
    note: The report found 8 copies best.
    variants: [no_aug, aug_x1_p20, aug_x2_p20, aug_x4_p20, aug_x8_p20, aug_x16_p20]
    sweep: augment.copies
  share:
    title: What share of the words (Figure 3C)
    note: >-
      The report found 10 to 20% best. Names, numbers and answers are never replaced, so a
      passage may run out of words before it reaches 30%.
    variants: [no_aug, aug_x8_p5, aug_x8_p10, aug_x8_p20, aug_x8_p30]
    sweep: augment.share

run: [domains, copies, share]
