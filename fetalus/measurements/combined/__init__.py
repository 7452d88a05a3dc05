"""What follows from several measurements of one fetus on one day."""
