# yaml-language-server: $schema=../schema.json
# Work for a cluster: 24 analyses of up to a million rows; 5,000 sites, fitted one by one and in one
# model with group effects; and 10,000 calibration replicates for each of two iris models.
#   snakemake --profile workflow/profiles/slurm --configfile config/examples/cluster.yaml
title: Normal against Student-t noise, and separate fits against group effects

datasets:
  iris: { builtin: iris }
  heavy_1e3:
    simulate: { n: 1000, coefficients: [1, 0.5, -0.5, 0.2, 0], correlation: 0.7, sigma: 1, nu: 3 }
  light_1e3:
    simulate: { n: 1000, coefficients: [1, 0.5, -0.5, 0.2, 0], correlation: 0.7, sigma: 1, nu: 30 }
  heavy_1e4:
    simulate: { n: 10000, coefficients: [1, 0.5, -0.5, 0.2, 0], correlation: 0.7, sigma: 1, nu: 3 }
  light_1e4:
    simulate: { n: 10000, coefficients: [1, 0.5, -0.5, 0.2, 0], correlation: 0.7, sigma: 1, nu: 30 }
  heavy_1e5:
    simulate: { n: 100000, coefficients: [1, 0.5, -0.5, 0.2, 0], correlation: 0.7, sigma: 1, nu: 3 }
  light_1e5:
    simulate: { n: 100000, coefficients: [1, 0.5, -0.5, 0.2, 0], correlation: 0.7, sigma: 1, nu: 30 }
  heavy_1e6:
    simulate: { n: 1000000, coefficients: [1, 0.5, -0.5, 0.2, 0], correlation: 0.7, sigma: 1, nu: 3 }
  light_1e6:
    simulate: { n: 1000000, coefficients: [1, 0.5, -0.5, 0.2, 0], correlation: 0.7, sigma: 1, nu: 30 }
  sites:
    simulate: { n: 500000, coefficients: [1, 0.5], sigma: 1, groups: { levels: 5000, sd: [0.6, 0.3], column: site } }

analyses:
  heavy_1e3_full: { data: heavy_1e3, formula: y ~ . }
  heavy_1e3_small: { data: heavy_1e3, formula: y ~ x1 + x2 }
  heavy_1e3_robust: { data: heavy_1e3, formula: y ~ ., likelihood: { family: student_t } }
  light_1e3_full: { data: light_1e3, formula: y ~ . }
  light_1e3_small: { data: light_1e3, formula: y ~ x1 + x2 }
  light_1e3_robust: { data: light_1e3, formula: y ~ ., likelihood: { family: student_t } }
  heavy_1e4_full: { data: heavy_1e4, formula: y ~ . }
  heavy_1e4_small: { data: heavy_1e4, formula: y ~ x1 + x2 }
  heavy_1e4_robust: { data: heavy_1e4, formula: y ~ ., likelihood: { family: student_t } }
  light_1e4_full: { data: light_1e4, formula: y ~ . }
  light_1e4_small: { data: light_1e4, formula: y ~ x1 + x2 }
  light_1e4_robust: { data: light_1e4, formula: y ~ ., likelihood: { family: student_t } }
  heavy_1e5_full: { data: heavy_1e5, formula: y ~ . }
  heavy_1e5_small: { data: heavy_1e5, formula: y ~ x1 + x2 }
  heavy_1e5_robust: { data: heavy_1e5, formula: y ~ ., likelihood: { family: student_t } }
  light_1e5_full: { data: light_1e5, formula: y ~ . }
  light_1e5_small: { data: light_1e5, formula: y ~ x1 + x2 }
  light_1e5_robust: { data: light_1e5, formula: y ~ ., likelihood: { family: student_t } }
  heavy_1e6_full: { data: heavy_1e6, formula: y ~ . }
  heavy_1e6_small: { data: heavy_1e6, formula: y ~ x1 + x2 }
  heavy_1e6_robust: { data: heavy_1e6, formula: y ~ ., likelihood: { family: student_t } }
  light_1e6_full: { data: light_1e6, formula: y ~ . }
  light_1e6_small: { data: light_1e6, formula: y ~ x1 + x2 }
  light_1e6_robust: { data: light_1e6, formula: y ~ ., likelihood: { family: student_t } }
  each_site: { data: sites, formula: y ~ x, by: [site], shards: 25 }
  all_sites: { data: sites, formula: y ~ x + (x | site) }
  iris_normal: { data: iris, formula: sepal_width ~ sepal_length * species }
  iris_robust: { data: iris, formula: sepal_width ~ sepal_length * species, likelihood: { family: student_t } }

comparisons:
  heavy_1e3: [heavy_1e3_full, heavy_1e3_small, heavy_1e3_robust]
  light_1e3: [light_1e3_full, light_1e3_small, light_1e3_robust]
  heavy_1e4: [heavy_1e4_full, heavy_1e4_small, heavy_1e4_robust]
  light_1e4: [light_1e4_full, light_1e4_small, light_1e4_robust]
  heavy_1e5: [heavy_1e5_full, heavy_1e5_small, heavy_1e5_robust]
  light_1e5: [light_1e5_full, light_1e5_small, light_1e5_robust]
  heavy_1e6: [heavy_1e6_full, heavy_1e6_small, heavy_1e6_robust]
  light_1e6: [light_1e6_full, light_1e6_small, light_1e6_robust]

studies:
  normal_calibration:
    calibrate: { analysis: iris_normal, replicates: 10000, shard_size: 1000 }
  robust_calibration:
    calibrate: { analysis: iris_robust, replicates: 10000, shard_size: 500 }
