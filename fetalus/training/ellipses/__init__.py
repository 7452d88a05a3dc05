"""What the training of head and abdomen share."""
