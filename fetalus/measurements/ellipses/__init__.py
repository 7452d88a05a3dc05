"""What head and abdomen share: a network of one form outlines each, and says how much of it is seen."""
