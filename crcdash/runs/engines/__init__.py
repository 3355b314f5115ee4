"""Where a run's simulations come from: one engine for each kind of model."""
