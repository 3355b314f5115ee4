"""Small calculations for the playground and the lesson, made with the product's own code."""
