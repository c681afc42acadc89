title: Trees
datasets:
  trees: { path: trees.csv }
analyses:
  sites:
    data: trees
    formula: height ~ age + site
    sampler: { chains: 2, tune: 300, draws: 500 }
    figures: []
  age:
    data: trees
    formula: height ~ age
    sampler: false
    figures: []
  robust:
    data: trees
    formula: height ~ age + site
    likelihood: { family: student_t }
    sampler: { chains: 2, tune: 300, draws: 500 }
    figures: []
comparisons:
  ranking: [sites, age]
figures: { formats: [png], dpi: 50 }
