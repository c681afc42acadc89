# rstanarm's whole process, with its default priors: Rscript fit_once.R FILE OUT FORMULA
suppressMessages(library(rstanarm))
arguments <- commandArgs(trailingOnly = TRUE)
fit <- stan_lmer(as.formula(arguments[3]), read.csv(arguments[1]), cores = 2, refresh = 0, seed = 1)
draws <- as.array(fit)
writeBin(as.vector(draws[, , !startsWith(dimnames(draws)[[3]], "b[")]), arguments[2])
