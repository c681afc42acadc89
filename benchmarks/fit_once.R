# rstanarm's whole process, with its default priors: Rscript fit_once.R FILE OUT FORMULA FAMILY
suppressMessages(library(rstanarm))
arguments <- commandArgs(trailingOnly = TRUE)
family <- switch(arguments[4],
  normal = gaussian(), bernoulli = binomial(), poisson = poisson(), negative_binomial = neg_binomial_2()
)
fitter <- if (grepl("|", arguments[3], fixed = TRUE)) stan_glmer else stan_glm
fit <- fitter(as.formula(arguments[3]), data = read.csv(arguments[1]), family = family,
  cores = 2, refresh = 0, seed = 1
)
draws <- as.array(fit)
writeBin(as.vector(draws[, , !startsWith(dimnames(draws)[[3]], "b[")]), arguments[2])
