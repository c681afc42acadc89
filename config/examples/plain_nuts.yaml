# yaml-language-server: $schema=../schema.json
# The check at work: snakemake --cores 4 --configfile config/examples/plain_nuts.yaml
# Plain NUTS diverges on three rows, so its verdict is `warn` or `fail`. A `fail` ends the run with
# an error, after the report is written.
title: Plain NUTS on three flowers

datasets:
  iris: { builtin: iris }

analyses:
  three_flowers_fast: &flowers
    data: iris
    where: species == "versicolor"
    rows: [40, 7, 1]
    formula: sepal_width ~ sepal_length
    prior:
      coefficients: { family: normal, mean: 0, sd: 10 }
      sigma: { family: half_normal, scale: 10 }
    figures: [fit, posterior, trace]
  three_flowers_plain:
    <<: *flowers
    sampler: { parameterization: plain }
