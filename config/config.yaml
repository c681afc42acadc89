# yaml-language-server: $schema=schema.json
# Every key is described in README.md, beside this file.
title: Bayesian linear regression
seed: 42
interval: { probability: 0.95, kind: equal_tailed }

datasets:
  iris: { builtin: iris }
  # The same table, downloaded:
  # iris:
  #   url: https://raw.githubusercontent.com/mwaskom/seaborn-data/master/iris.csv
  #   sha256: 9cc1c345c71bcc9b486b74cbf6063fa66f4bb5e0f603a4b3c3471ec2e5e8e355
  line:
    simulate: { n: 50, coefficients: [-0.3, 0.5], sigma: 0.2, x_range: [-1, 1], seed: 0, generator: legacy }
  line_noisy:
    simulate: { n: 50, coefficients: [-0.3, 0.5], sigma: 0.8, x_range: [-1, 1], seed: 0, generator: legacy }
  sine:
    simulate: { n: 30, formula: 0 + sin(2 * pi * x), coefficients: [1], sigma: 0.25, x_range: [0, 1] }
  heavy_tails:
    simulate: { n: 80, coefficients: [-0.3, 0.5], sigma: 0.1, nu: 1.5 }

analyses:
  line:
    description: >-
      A straight line learned one row at a time, with known noise. After Guang-Ze Yang's post on
      Bayesian inference (https://youkoutaku.github.io/, CC BY 4.0), which uses the model of Bishop's
      Pattern Recognition and Machine Learning, section 3.3.
    data: line
    formula: y ~ x
    prior:
      coefficients: { family: normal, mean: 0, precision: 0.1 }
      sigma: { family: known, value: 0.2 }
    sequential: true

  line_noisy:
    description: The same line with four times the noise.
    data: line_noisy
    formula: y ~ x
    prior:
      coefficients: { family: normal, mean: 0, precision: 0.1 }
      sigma: { family: known, value: 0.8 }
    sequential: true
    figures: [posterior, steps, paths]

  line_strong_prior:
    description: The same line under a prior eight times as precise.
    data: line
    formula: y ~ x
    prior:
      coefficients: { family: normal, mean: 0, precision: 0.8 }
      sigma: { family: known, value: 0.2 }
    sequential: true
    figures: [posterior, steps, paths]

  line_ridge:
    description: The same line, with the strength of the slope's prior estimated from the data.
    data: line
    formula: y ~ x
    prior:
      coefficients: { family: ridge }
      sigma: { family: known, value: 0.2 }
    sampler: false
    sensitivity: false
    figures: [posterior]

  versicolor:
    description: >-
      Sepal width against sepal length in Iris versicolor. After section 5.2 of Masanori Akaishi's
      introduction to Bayesian inference in Python.
    data: iris
    where: species == "versicolor"
    formula: sepal_width ~ sepal_length
    prior:
      coefficients: { family: normal, mean: 0, sd: 10 }
      sigma: { family: half_normal, scale: 10 }
    sampler: { chains: 4, tune: 1000, draws: 1000, target_accept: 0.8 }

  three_flowers:
    description: The same model on three flowers, where plain NUTS diverges.
    data: iris
    where: species == "versicolor"
    rows: [40, 7, 1]
    formula: sepal_width ~ sepal_length
    prior:
      coefficients: { family: normal, mean: 0, sd: 10 }
      sigma: { family: half_normal, scale: 10 }
    figures: [fit, posterior, trace, sensitivity]

  versicolor_conjugate:
    description: The same flowers under a Normal-Inverse-Gamma prior, which has a closed form.
    data: iris
    where: species == "versicolor"
    formula: sepal_width ~ sepal_length
    prior:
      coefficients: { family: normal, mean: 0, sd: 10 }
      sigma: { family: inverse_gamma, shape: 2, scale: 0.1 }
      scaled_by_sigma: true
    figures: [posterior]

  versicolor_with_petals:
    description: Do the petals say more about sepal width than sepal length does?
    data: iris
    where: species == "versicolor"
    formula: sepal_width ~ sepal_length + petal_length + petal_width
    prior:
      coefficients: { family: normal, mean: 0, sd: 10 }
      sigma: { family: half_normal, scale: 10 }
    figures: [fit, posterior]

  which_measurements:
    description: Which of the other measurements say something about sepal width?
    data: iris
    where: species == "versicolor"
    formula: sepal_width ~ sepal_length + petal_length + petal_width
    average: true
    sampler: false
    sensitivity: false
    figures: []

  sine:
    description: A noisy sine, fitted with nine Gaussian basis functions.
    data: sine
    formula: y ~ 0 + rbf(x, 9)
    prior:
      coefficients: { family: normal, mean: 0, sd: 1 }
      sigma: { family: known, value: 0.25 }
    sequential: true
    figures: [fit, posterior, steps]

  robust_line:
    description: A line with outliers, fitted with Student-t noise.
    data: heavy_tails
    formula: y ~ x
    likelihood: { family: student_t }
    figures: [fit, posterior, predictive]

comparisons:
  sepal_models: [versicolor, versicolor_conjugate, versicolor_with_petals]

studies:
  prior_and_noise:
    sweep: { data: line, precision: [0.1, 0.8, 5.88, 50], sigma: [0.2, 0.8], n: [3, 50], replicates: 10000 }
  sampler_calibration:
    calibrate: { analysis: versicolor, replicates: 200 }

figures:
  labels:
    sepal_length: Sepal length (cm)
    sepal_width: Sepal width (cm)
    petal_length: Petal length (cm)
    petal_width: Petal width (cm)
