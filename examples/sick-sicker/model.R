# The Sick-Sicker cohort model. README.md describes it.

request <- jsonlite::fromJSON(file("stdin"))
params <- request$params
set.seed(request$seed)

moves <- rbind(
  healthy = c(0.85, 0.15, 0),
  sick = c(0.5, 0.5 - params$p_S1S2, params$p_S1S2),
  sicker = c(0, 0, 1)
)
rates <- read.csv("mortality.csv")$rate
living <- c(1, 0, 0)
outputs <- list()
for (year in seq_along(rates)) {
  living <- drop((living * exp(-rates[year] * c(1, params$hr_S1, params$hr_S2))) %*% moves)
  outputs[[paste0("Survival_", year)]] <- sum(living)
  outputs[[paste0("Prevalence_", year)]] <- sum(living[2:3]) / sum(living)
  outputs[[paste0("Proportion_", year)]] <- living[3] / sum(living[2:3])
}

# Without digits = NA, jsonlite rounds to four decimals.
cat(jsonlite::toJSON(outputs, auto_unbox = TRUE, digits = NA))
