# yaml-language-server: $schema=../schema.json
# Groups, curves and shaped noise: snakemake --cores 4 --configfile config/examples/groups.yaml
# The well is simulated. Its depth is 12 m, plus 0.02 m for each mm of rain. The noise has an sd of
# 0.5 m, and correlates by 0.7 from one month to the next.
title: Groups, curves and noise with a shape

datasets:
  lines:
    simulate: { n: 120, coefficients: [1, 0.5], sigma: 0.3, groups: { levels: 12, sd: [0.6, 0.4] } }
  wave:
    simulate: { n: 80, formula: 0 + sin(2 * pi * x), coefficients: [1], sigma: 0.25, x_range: [0, 1] }
  iris: { builtin: iris }
  well: { path: config/examples/well.csv }

analyses:
  own_lines:
    description: Each group has its own intercept and slope.
    data: lines
    formula: y ~ x + (x | group)

  parallel_lines:
    description: The groups share a slope.
    data: lines
    formula: y ~ x + (1 | group)
    sampler: false
    sensitivity: false
    figures: [groups]

  one_line:
    description: The groups are ignored.
    data: lines
    formula: y ~ x
    sampler: false
    figures: []

  curve:
    description: A spline, whose smoothness is estimated.
    data: wave
    formula: y ~ s(x)
    sampler: false
    sensitivity: false
    figures: [fit, model]

  petals:
    description: Species with longer petals also vary more.
    data: iris
    formula: petal_length ~ species
    likelihood: { spread: species }
    sampler: false
    sensitivity: false
    figures: [fit, predictive]

  depth:
    description: A month's noise carries over to the next.
    data: well
    formula: depth ~ rain
    likelihood: { ar1: { time: month } }
    sampler: false
    sensitivity: false
    figures: [posterior, predictive]

comparisons:
  pooling: [own_lines, parallel_lines, one_line]
