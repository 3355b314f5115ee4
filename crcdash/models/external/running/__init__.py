"""Running many simulations of a user's model, through a cache that it cannot outdate."""
