# Each set of documents is learned from three draws, as `robust-qa adapt` would, and then filled in.
#   kedro run --env tables --params "corpus.path=FOLDER,corpus.domains=receipts,run=default"

title: Filling tables

corpus:
  path: ${examples:}
  sets: true  # <set>/train.csv with the documents <set>/train/, and likewise pool and test

evaluate: [test]  # while you design, use pool
seeds: 3

defaults:
  redraw_from: [pool]  # seed 0 takes train as it is

variants:
  default: {title: Defaults}
  no_reader: {title: No reader, without: [reader]}
  no_copies: {title: No copies, without: [copies]}
  no_doubts: {title: No doubts, without: [doubts]}
  no_embedder: {title: No embedder, without: [embedder]}
  no_spellings: {title: No spellings, without: [spellings]}
  no_formulas: {title: No formulas, without: [formulas]}

comparisons:
  parts:
    title: What does each part add?
    variants: [default, no_reader, no_copies, no_doubts, no_embedder, no_spellings, no_formulas]

run: [parts]
