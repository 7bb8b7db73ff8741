# The mixture-of-experts report's nine experiments.

title: Mixture of experts

corpus:
  path: null
  subsample: {indomain_train: 1, oodomain_train: 1}

seeds: 1

defaults:
  start: distilbert/distilbert-base-uncased
  train: [indomain_train]
  epochs: 3
  select_on: indomain_val

clusterings:
  title: {by: title, k: 3, fit_on: [indomain_train]}
  # From experiment 5 on, the report also clusters the validation passages, without their labels.
  title_with_val: {by: title, k: 3, fit_on: [indomain_train, oodomain_val]}
  context_with_val: {by: context, k: 3, fit_on: [indomain_train, oodomain_val]}

variants:
  baseline: {seeds: 3}  # the report ran one; the others show what a seed alone is worth
  baseline_then_ood: {start: baseline, train: [oodomain_train]}

  squad: {train: [indomain_train/squad]}
  newsqa: {train: [indomain_train/newsqa]}
  nat_questions: {train: [indomain_train/nat_questions]}
  nat_and_news: {train: [indomain_train/newsqa, indomain_train/nat_questions]}
  squad_and_nat: {train: [indomain_train/squad, indomain_train/nat_questions]}

  gate_joint: {experts: [squad, nat_and_news], gate: joint, train: [indomain_train]}
  gate_joint_then_ood: {start: gate_joint, gate: joint, train: [oodomain_train]}
  gate_joint_three: {experts: [squad, newsqa, nat_questions], gate: joint, layers: 3, train: [indomain_train]}
  gate_frozen: {experts: [squad, nat_and_news], gate: trained, train: [indomain_val]}
  gate_untrained: {experts: [squad, nat_and_news], gate: untrained}
  gate_random: {experts: [squad, nat_and_news], gate: random}
  gate_untrained_squad_copies: {experts: [squad, squad], gate: untrained}
  gate_untrained_nat_and_news_copies: {experts: [nat_and_news, nat_and_news], gate: untrained}
  gate_joint_squad_copies: {experts: [squad, squad], gate: joint, train: [indomain_train]}
  gate_joint_nat_and_news_copies: {experts: [nat_and_news, nat_and_news], gate: joint, train: [indomain_train]}

  title_cluster: {cluster: title}
  title_val_cluster: {cluster: title_with_val}
  context_cluster: {cluster: context_with_val}
  gate_joint_title_clusters: {experts: [title_cluster], gate: joint, train: [indomain_train]}
  gate_frozen_title_clusters: {experts: [title_cluster], gate: trained, train: [indomain_val]}
  route_by_title_cluster: {experts: [title_val_cluster], gate: cluster}
  route_by_context_cluster: {experts: [context_cluster], gate: cluster}

  longer_slower: {epochs: 6, learning_rate: 1e-5}
  every_2000: {evaluate_every: 2000}
  longer_slower_every_2000: {epochs: 6, learning_rate: 1e-5, evaluate_every: 2000}
  freeze_first_three: {freeze: [0, 1, 2]}
  freeze_top_two: {freeze: [4, 5]}
  reinit_top_two: {reinit: 2}
  another_seed: {seeds: [42]}

  # The report chose on the validation set that it reported. No candidate has seen these questions.
  best_per_domain:
    gate: domain
    train: [oodomain_train]
    experts:
      - baseline
      - squad_and_nat
      - longer_slower
      - every_2000
      - longer_slower_every_2000
      - freeze_first_three
      - freeze_top_two
      - reinit_top_two
      - another_seed

comparisons:
  experiment_1:
    title: "Experiment 1: a mixture against one model, with and without a second stage"
    variants: [baseline, baseline_then_ood, gate_joint, gate_joint_then_ood]
    published:
      baseline: {F1: 47.098}
      baseline_then_ood: {F1: 46.59}
      gate_joint: {F1: 45.189}
      gate_joint_then_ood: {F1: 45.50}
  experiment_2:
    title: "Experiment 2: three experts and a gate of three layers"
    variants: [baseline, gate_joint_three]
    published:
      baseline: {F1: 47.098}
      gate_joint_three: {F1: 44.68}
  experiment_3:
    title: "Experiment 3: does the gate do its job?"
    note: gate_frozen is our addition. Its experts cannot change, so any gain is the gate's.
    variants:
      - squad
      - nat_and_news
      - gate_untrained_squad_copies
      - gate_untrained_nat_and_news_copies
      - gate_untrained
      - gate_joint_squad_copies
      - gate_joint_nat_and_news_copies
      - gate_random
      - gate_joint
      - gate_frozen
    contrasts:
      a joint gate against a random one: [gate_joint, gate_random]
      a frozen gate against a random one: [gate_frozen, gate_random]
      joint training of two copies: [gate_joint_squad_copies, squad]
    published:
      squad: {F1: 41.48, EM: 26.96}
      nat_and_news: {F1: 45.79, EM: 30.37}
      gate_untrained_squad_copies: {F1: 41.48, EM: 26.96}
      gate_untrained_nat_and_news_copies: {F1: 45.79, EM: 30.37}
      gate_untrained: {F1: 43.70, EM: 28.01}
      gate_joint_squad_copies: {F1: 46.50, EM: 31.41}
      gate_joint_nat_and_news_copies: {F1: 46.50, EM: 31.41}
      gate_random: {F1: 46.26, EM: 30.89}
      gate_joint: {F1: 46.50, EM: 31.41}
  experiment_4:
    title: "Experiment 4: experts by title cluster"
    note: Cluster numbers are arbitrary, so our experts need not match the report's one by one.
    variants: [baseline, title_cluster, gate_joint_title_clusters, gate_frozen_title_clusters]
    published:
      title_cluster_0: {F1: 43.74, EM: 26.70}
      title_cluster_1: {F1: 45.33, EM: 30.10}
      title_cluster_2: {F1: 44.09, EM: 28.01}
      gate_joint_title_clusters: {F1: 41.65, EM: 26.18}
  experiment_5:
    title: "Experiment 5: routing by title cluster"
    note: The matrix of experts by clusters is in the section on the clusters title_with_val.
    variants: [baseline, title_val_cluster, route_by_title_cluster]
  experiments_6_and_7:
    title: "Experiments 6 and 7: routing by context cluster, and what the clusters hold"
    note: The matrix and each cluster's make-up are in the section on the clusters context_with_val.
    variants: [baseline, context_cluster, route_by_context_cluster]
  experiment_8:
    title: "Experiment 8: relevant data, longer training and the evaluation interval"
    variants: [baseline, squad_and_nat, longer_slower, every_2000, longer_slower_every_2000]
    published:
      squad_and_nat: {relation_extraction: 67.21}
      baseline: {duorc: 40.51, race: 37.38, relation_extraction: 64.42}
      longer_slower: {duorc: 42.43, race: 34.50, relation_extraction: 66.97}
      every_2000: {duorc: 42.41, race: 35.20, relation_extraction: 66.85}
      longer_slower_every_2000: {duorc: 42.65, race: 31.38, relation_extraction: 64.48}
  experiment_9:
    title: "Experiment 9: frozen and re-initialised blocks, another seed, and the best for each domain"
    variants: [baseline, freeze_first_three, freeze_top_two, reinit_top_two, another_seed, best_per_domain]
    published:
      freeze_first_three: {duorc: 37.93, race: 33.70, relation_extraction: 67.75}
      freeze_top_two: {duorc: 38.26, race: 34.86, relation_extraction: 67.03}
      reinit_top_two: {duorc: 41.60, race: 33.58, relation_extraction: 65.43}
      another_seed: {duorc: 47.20, race: 37.11, relation_extraction: 65.89}
      best_per_domain: {test F1: 59.15}

published_clusters:
  title_with_val:
    F1 of each expert on each cluster (experiment 5):
      - [expert, g1, g2, g3]
      - [g1, 45.02, 40.05, 43.71]
      - [g2, 49.73, 38.63, 41.90]
      - [g3, 45.65, 38.23, 44.78]
  context_with_val:
    F1 of each expert on each cluster (experiment 6):
      - [expert, g1, g2, g3]
      - [g1, 36.21, 50.92, 61.97]
      - [g2, 36.96, 48.28, 60.73]
      - [g3, 32.92, 44.76, 60.77]
    validation passages in each cluster (experiment 7):
      - [domain, g1, g2, g3]
      - [duorc, 18, 0, 0]
      - [race, 66, 35, 12]
      - [relation_extraction, 9, 47, 71]

run:
  - experiment_1
  - experiment_2
  - experiment_3
  - experiment_4
  - experiment_5
  - experiments_6_and_7
  - experiment_8
  - experiment_9
seed_control: baseline
submit: best_per_domain
