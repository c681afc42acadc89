# yaml-language-server: $schema=schema.json
# Run this with `veribayes run`, from the folder above, and open results/report.html.
title: My regression

datasets:
  iris: { builtin: iris }
  # mine: { path: data/mine.csv }

analyses:
  sepals:
    description: Sepal width against sepal length, with a line for each species.
    data: iris
    formula: sepal_width ~ sepal_length * species
    # where: species != "setosa"
    # missing: drop
    # likelihood: { family: student_t }
    # prior:
    #   terms:
    #     sepal_length: { family: normal, mean: 0, sd: 1 }
