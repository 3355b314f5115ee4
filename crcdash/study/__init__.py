"""What a user decides: bounds, targets, criterion and sizes."""
