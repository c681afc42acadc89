# yaml-language-server: $schema=../schema.json
# A two-way experiment: snakemake --cores 4 --configfile config/examples/factorial.yaml
# The seedlings are simulated. Each weekly watering adds 4 cm, and compost adds 6, 3 and 0 cm at
# one, two and three waterings. The fields do not differ, and the noise has an sd of 2 cm.
title: Compost and water

datasets:
  seedlings: { path: config/examples/factorial.csv }

analyses:
  growth:
    description: Does compost help, and does that depend on the watering?
    data: seedlings
    formula: height ~ feed * C(waterings) + field
    figures: [fit, posterior]
    questions:
      cells: { means: [feed, waterings] }
      compost: { contrasts: feed, by: [waterings], at: { feed: [none, compost] }, rope: [-1, 1] }
      large: { hypothesis: "`feed[T.none]` < -3" }
    average: true

  each_field:
    description: Both outcomes, in each field alone.
    data: seedlings
    formula: ~ feed + waterings
    responses: [height, leaves]
    by: field
    sampler: false
