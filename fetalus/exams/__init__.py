"""Images to one exam, and exams to one pregnancy. Pure: nothing here reads a file or runs a network."""
