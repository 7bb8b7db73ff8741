# The experts report's central question at a size for a laptop: do cluster experts specialise,
# and can a gate use that?

title: Cluster experts on 1,500 questions

corpus:
  path: null
  subsample:  # fewer from NewsQA, whose passages are five times as long
    indomain_train/squad: 700
    indomain_train/nat_questions: 700
    indomain_train/newsqa: 100
    indomain_val/squad: 130
    indomain_val/nat_questions: 130
    indomain_val/newsqa: 20

seeds: 1

defaults:
  start: distilbert/distilbert-base-uncased-distilled-squad
  train: [indomain_train]
  epochs: 1

clusterings:
  context: {by: context, k: 3, fit_on: [indomain_train]}

variants:
  all_data: {}
  cluster: {cluster: context}
  gate_frozen: {experts: [cluster], gate: trained, train: [indomain_val]}
  route_by_cluster: {experts: [cluster], gate: cluster}
  gate_uniform: {experts: [cluster], gate: uniform}
  gate_untrained: {experts: [cluster], gate: untrained}
  gate_random: {experts: [cluster], gate: random}
  gate_untrained_copies: {experts: [cluster_0, cluster_0, cluster_0], gate: untrained}
  # About as many tokens as one expert sees, so that its seeds drift as far as the experts do.
  nat_questions: {train: [indomain_train/nat_questions], seeds: 3}

comparisons:
  experts:
    title: Three cluster experts against one model
    variants:
      - all_data
      - cluster
      - gate_frozen
      - route_by_cluster
      - gate_uniform
      - gate_untrained
      - gate_random
      - gate_untrained_copies

run: [experts]
seed_control: nat_questions
