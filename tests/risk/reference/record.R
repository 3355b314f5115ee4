# Makes up three cohorts, and records what R computes from them in expected.json.
# Run `Rscript record.R` in this folder. It needs rms, pROC and jsonlite.
#
# The Hosmer-Lemeshow tests are written in base R from their definitions: no package is called for
# them. Deciles are cut at R's default quantiles, and a group includes its upper end.

made_up <- function(count, seed) {
  set.seed(seed)
  marker <- rnorm(count)
  clinic <- sample(c("east", "north", "west"), count, replace = TRUE)
  logit <- -0.9 + 1.1 * marker + 0.5 * (clinic == "west")
  data.frame(marker, clinic, logit, outcome = rbinom(count, 1, plogis(logit)))
}

hosmer_lemeshow <- function(risk, outcome, cuts, setting) {
  group <- cut(risk, cuts, labels = FALSE, include.lowest = TRUE)
  formed <- sort(unique(group))
  table <- data.frame(lower = cuts[formed], upper = cuts[formed + 1], totals(risk, outcome, group))
  observed <- c(table$observed, table$n - table$observed)
  expected <- c(table$expected, table$n - table$expected)
  statistic <- sum((observed - expected)^2 / expected)
  df <- c(development = nrow(table) - 2, external = nrow(table))
  p <- pchisq(statistic, df, lower.tail = FALSE)
  list(
    statistic = statistic, groups = nrow(table), df = df[[setting]], p = p[[setting]],
    p_if_development = p[["development"]], p_if_external = p[["external"]],
    cells_expected_below_5 = sum(expected < 5), cells_expected_below_1 = sum(expected < 1),
    table = table
  )
}

totals <- function(risk, outcome, by) {
  data.frame(rowsum(cbind(n = 1, observed = outcome, expected = risk), by), row.names = NULL)
}

record <- function(name, setting, people, risk) {
  file <- paste0(name, ".csv")
  write.csv(data.frame(risk, people[c("outcome", "clinic")]), file, row.names = FALSE)
  people <- read.csv(file) # so that the figures are those of the risks as written
  risk <- people$risk
  outcome <- people$outcome
  fit <- function(formula) {
    coef(summary(glm(formula, binomial, control = list(epsilon = 1e-14))))
  }
  shift <- fit(outcome ~ offset(qlogis(risk)))
  line <- fit(outcome ~ qlogis(risk))
  val <- rms::val.prob(risk, outcome, pl = FALSE)
  roc <- pROC::roc(outcome, risk, levels = 0:1, direction = "<")
  delong <- pROC::ci.auc(roc, method = "delong")
  list(
    file = file, setting = setting, n = length(risk), events = sum(outcome),
    distinct_risks = length(unique(risk)), mean_risk = mean(risk), observed_rate = mean(outcome),
    mean_error = mean(outcome - risk), oe_ratio = sum(outcome) / sum(risk),
    calibration_intercept = shift[1, 1], calibration_intercept_se = shift[1, 2],
    calibration_slope = line[2, 1], calibration_slope_se = line[2, 2],
    joint_intercept = line[1, 1], joint_intercept_se = line[1, 2],
    brier = val[["Brier"]], c_statistic = delong[2], c_statistic_ci95_delong = delong[c(1, 3)],
    spiegelhalter_z = val[["S:z"]], spiegelhalter_p = val[["S:p"]],
    eavg = val[["Eavg"]], e90 = val[["E90"]], emax = val[["Emax"]],
    hl_c = hosmer_lemeshow(risk, outcome, unique(quantile(risk, 0:10 / 10)), setting),
    hl_h = hosmer_lemeshow(risk, outcome, 0:10 / 10, setting),
    subgroups = list(
      column = "clinic",
      table = data.frame(value = sort(unique(people$clinic)), totals(risk, outcome, people$clinic))
    )
  )
}

a <- made_up(150, 1)
b <- made_up(240, 2)
d <- made_up(400, 3)
cases <- list(
  fitted = record(
    "fitted", "development", a, round(fitted(glm(outcome ~ marker + clinic, binomial, a)), 8)
  ),
  overconfident = record("overconfident", "external", b, round(plogis(0.6 + 1.5 * b$logit), 8)),
  # Whole percentages, so ties fall on the cuts. They are too low to fill all ten fixed ranges.
  tied = record("tied", "external", d, round(0.01 + 0.75 * plogis(d$logit), 2))
)
versions <- sapply(c("base", "rms", "pROC"), function(name) format(packageVersion(name)))
jsonlite::write_json(
  list(versions = as.list(versions), cases = cases), "expected.json",
  auto_unbox = TRUE, digits = NA, pretty = TRUE
)
